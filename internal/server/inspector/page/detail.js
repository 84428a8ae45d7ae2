const minWaterfallHeight = 90;

/** The view of the displayed run. Its elements persist across updates. @type {ReturnType<typeof createRunView> | undefined} */
let currentRunView;

const refreshDetail = coalesceCalls(async () => {
  const id = getSelectedRunId();
  if (!id) return showEmptyDetail("No runs yet", "Each script that a client sends to execute appears here as it runs.");
  let json;
  try {
    json = await fetchText(`runs/${id}?data=false`);
  } catch (error) {
    if (error instanceof APIError && error.status === 404) {
      return showEmptyDetail("There is no such run", "It may be older than the history, or belong to another caller.");
    }
    if (currentRunView?.id !== id) showEmptyDetail("This run cannot be loaded", /** @type {Error} */ (error).message);
    throw error;
  }
  if (id !== getSelectedRunId()) return;
  /** @type {Run} */
  const run = JSON.parse(json);
  if (currentRunView?.id !== run.id) currentRunView = createRunView(run.id, getMember(json, "input"));
  currentRunView.render(run);
});

/** @param {string} title @param {string} explanation */
function showEmptyDetail(title, explanation) {
  currentRunView = undefined;
  getElement("detail").replaceChildren(createEmptyState(title, explanation));
}

/** Reports whether the user may be about to act on the displayed run, so that a newer run must not replace it. */
function isDetailInUse() {
  const detail = getElement("detail");
  if (!currentRunView) return false;
  const hoverTarget = currentRunView.running ? detail : detail.querySelector(".head");
  return hoverTarget?.matches(":hover") || (detail.matches(":focus-within") && document.hasFocus());
}

/** @param {string} id @param {string} [input] as JSON */
function createRunView(id, input) {
  const detail = getElement("detail");
  const badge = createElement("span");
  const about = createElement("span.muted");
  const actions = createElement("div.actions");
  const figures = createElement("div.figures");
  const script = createElement("div");
  const outcome = createElement("div.outcome");
  const waterfall = createWaterfall(id);
  let renderedLabel = "";
  detail.replaceChildren(
    createElement("div.head", badge, createElement("h2", id), about, actions),
    figures,
    createElement("div.columns", createCard("Script", script), createCard("What the model got", outcome)),
    createCard("Calls", waterfall.element),
  );
  detail.scrollTop = 0;

  /** @param {Run} run */
  function render(run) {
    view.running = !run.ended;
    figures.replaceChildren(...renderStatistics(run));
    waterfall.render(run);
    const label = getRunLabel(run);
    if (label === renderedLabel) return;
    badge.replaceChildren(createBadge(label));
    outcome.replaceChildren(...renderOutcome(run));
    // While the run is in flight the rest stays in place, which keeps the focus and a click in progress.
    if (!renderedLabel || run.ended) {
      about.replaceChildren(renderOrigin(run));
      actions.replaceChildren(...renderActions(run));
      script.replaceChildren(renderScript(run.code, run.error?.line));
      if (input) script.append(createElement("h4", "Input"), renderJSON(input));
      if (!getRunIdInURL() && (!run.ended || run.resumable)) disableButtonsBriefly(actions);
      scrollToFailure();
    }
    renderedLabel = label;
  }

  function scrollToFailure() {
    const line = script.querySelector(".faulty");
    if (line) scrollToCenter(script.children[0], line);
    const call = waterfall.getFailedRow();
    if (!call) return;
    // The calls get only the remaining height, so that the failing line and the failed call are visible together.
    const bottom = detail.getBoundingClientRect().bottom - 28;
    const remainingHeight = bottom - waterfall.element.getBoundingClientRect().top;
    waterfall.element.style.maxHeight = Math.max(remainingHeight, minWaterfallHeight) + "px";
    scrollToCenter(waterfall.element, call);
    detail.scrollTop += Math.max(0, call.getBoundingClientRect().bottom - bottom);
  }
  const view = { id, running: true, render };
  return view;
}

/** @param {Run} run */
const renderOrigin = (run) =>
  createElement(
    "span",
    formatOtherCaller(run) && formatOtherCaller(run) + " · ",
    `session ${escapeInvisible(run.session)} · ${new Date(run.started).toLocaleString()}`,
    run.parent && createLink("#runs/" + run.parent, "a.related", "parent run"),
    run.resumedFrom && createLink("#runs/" + run.resumedFrom, "a.related", "resumes " + escapeInvisible(run.resumedFrom)),
    run.thinned && " · large values are no longer kept",
  );

/** @param {Run} run */
function renderActions(run) {
  if (!run.ended) return [createButton("button.danger", "Interrupt", () => fetchAPI(`runs/${run.id}/interrupt`, {}))];
  // Resume is not last, where it would take the position of Interrupt when the run fails.
  const saveButton = createButton("button.primary", "Save as test", () => saveAsTest(run.id));
  return run.resumable && !formatOtherCaller(run) ? [createButton("button", "Resume", () => resumeRun(run)), saveButton] : [saveButton];
}

/** @param {Run} run */
function renderStatistics(run) {
  /** @param {string} label @param {string} value @param {...Child} rest */
  const createStatistic = (label, value, ...rest) =>
    createElement("div.card.figure", createElement("span.muted", label), createElement("strong", value), ...rest);
  const savedPercent = run.toolBytes ? Math.floor((1000 * getSavedContextBytes(run)) / run.toolBytes) / 10 : 0;
  const fill = createElement("span");
  fill.style.width = savedPercent + "%";
  return [
    createStatistic("Time", formatDuration(getElapsedMillis(run))),
    createStatistic("Calls", String(run.callCount)),
    createStatistic("From tools", formatBytes(run.toolBytes)),
    createStatistic("To the model", run.ended ? formatBytes(run.contextBytes) : "…"),
    createStatistic(
      "Kept out of context",
      run.ended ? `${formatBytes(getSavedContextBytes(run))} · ${savedPercent}%` : "…",
      createElement("div.meter", fill),
    ),
  ];
}

/** @param {Run} run */
function renderOutcome(run) {
  if (!run.ended) {
    const state = run.status === "waiting" ? "The script is waiting for your answer." : "The script is still running.";
    return [createElement("p.muted", state, run.yielded && " The model was told to collect the result later.")];
  }
  const blocks = run.content ?? [{ type: "text", text: run.error?.message }];
  return blocks.map(({ type, text = "", mimeType = "", data }, i) => {
    if (type === "image" && /^image\/(png|jpeg|gif|webp)$/.test(mimeType)) {
      return Object.assign(createElement("img"), { src: `data:${mimeType};base64,${data}`, alt: "An image from a tool" });
    }
    if (type !== "text") return createElement("p.muted", `${type}: ${mimeType}`);
    if (i > 0 || run.error) return createElement(i > 0 ? "pre.aside" : "pre.fault", escapeInvisible(text));
    try {
      JSON.parse(text);
      return renderJSON(text);
    } catch {
      return createElement("pre", escapeInvisible(text));
    }
  });
}

/** Downloads the script and its recording as one archive. @param {string} id */
async function saveAsTest(id) {
  const archive = await fetchAPI(`runs/${id}/test`).catch((error) => {
    if (!error.message.includes("revealRandomValues")) throw error;
    const question = "The recording reveals the bytes of crypto.getRandomValues, and any key or password made from them. Save it anyway?";
    return confirm(question) ? fetchAPI(`runs/${id}/test?revealRandomValues=true`) : null;
  });
  if (!archive) return;
  const url = URL.createObjectURL(new Blob([archive], { type: "application/zip" }));
  Object.assign(createLink(url, "a"), { download: id + ".zip" }).click();
  setTimeout(() => URL.revokeObjectURL(url), 60_000);
}
