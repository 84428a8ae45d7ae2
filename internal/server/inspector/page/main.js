const pollIntervalMillis = 300;
const idlePollIntervalMillis = 1000;
const pollTimeoutMillis = 10_000;
const serverPollIntervalMillis = 2000;
const usagePollIntervalMillis = 5000;
const listFreezeMillis = 1000;

let connectionState = "connecting";

function showView() {
  const hasNewToken = storeTokenFromURL();
  if (hasNewToken) return location.reload();
  const current = /^#(servers|catalog|usage)$/.exec(location.hash)?.[1] ?? "runs";
  // A hidden element cannot scroll, so the detail is rendered again when it is shown.
  if (current === "runs" && getElement("view-runs").hidden) currentRunView = undefined;
  for (const name of ["runs", "servers", "catalog", "usage"]) {
    getElement("view-" + name).hidden = name !== current;
    document.querySelector(`nav a[href="#${name}"]`)?.setAttribute("aria-current", String(name === current));
  }
  if (current === "usage") refreshUsage();
  if (current === "catalog") {
    refreshCatalog();
    refreshDescription();
    getElement("query").focus();
  }
  updateSelection();
  if (getSelectedRunId()) refreshDetail();
}

/** @param {string} state @param {string} [message] for a state other than "live" */
function showConnectionState(state, message) {
  if (state === connectionState) return;
  connectionState = state;
  getElement("link").className = createBadge(state).className;
  getElement("link").textContent = state;
  getElement("connection").hidden = !message;
  // Without a valid token, the page's URL responds with the sign-in form.
  const remedy = state === "signed out" ? createButton("button.primary", "Sign in", () => location.reload()) : " Retrying.";
  getElement("connection").replaceChildren(message ?? "", remedy);
}

/**
 * Reloads the views whose data has changed, until the token is rejected. It polls, because a browser opens at most six
 * connections to one HTTP/1.1 server, and an event stream in each tab would use them all.
 */
async function pollActivity() {
  let previousSeq = -1;
  while (connectionState !== "signed out") {
    try {
      /** @type {Activity} */
      const { seq, questions, caller } = await fetchJSON("activity", undefined, pollTimeoutMillis);
      ownCaller = caller;
      showConnectionState("live");
      refreshViews(seq !== previousSeq, questions.join() !== [...questionCards.keys()].join());
      previousSeq = seq;
    } catch (error) {
      isStale = true;
      showConnectionState(error instanceof ConnectionError ? error.state : "offline", /** @type {Error} */ (error).message);
    }
    await sleep(document.hidden || isStale ? idlePollIntervalMillis : pollIntervalMillis);
  }
}

/** @param {boolean} hasNewEvents @param {boolean} haveQuestionsChanged */
function refreshViews(hasNewEvents, haveQuestionsChanged) {
  if (isStale) refreshServers();
  if (isStale && location.hash === "#catalog") showView();
  if (isStale || hasNewEvents) refreshRuns();
  if (isStale || haveQuestionsChanged) refreshQuestions();
  // The elapsed time of a run changes without an event.
  if (getSelectedRunId() && (isStale || (currentRunView?.running && !document.hidden))) refreshDetail();
  isStale = false;
  updateSelection();
}

// A reload must not send the sign-in form again.
history.replaceState(null, "", location.href);
addEventListener("hashchange", showView);
addEventListener("click", cancelUnintendedClick, { capture: true });
// Questions may have changed while the tab was hidden.
document.addEventListener("visibilitychange", () => disableAnswersBriefly());
getElement("view-runs").addEventListener("keydown", handleRunsKey);
getElement("run-list").addEventListener("pointermove", () => (listFrozenUntil = Date.now() + listFreezeMillis));
getElement("run-list").addEventListener("pointerleave", () => (listFrozenUntil = 0));
getElement("filter").addEventListener("input", () => {
  listFrozenUntil = 0;
  refreshRuns();
});
getElement("query").addEventListener("input", refreshCatalog);
getElement("usage-days").addEventListener("change", refreshUsage);
getElement("usage-caller").addEventListener("change", refreshUsage);
showView();
pollActivity();
setInterval(() => connectionState === "live" && !document.hidden && location.hash === "#usage" && refreshUsage(), usagePollIntervalMillis);
setInterval(() => connectionState === "live" && !document.hidden && refreshServers(), serverPollIntervalMillis);
