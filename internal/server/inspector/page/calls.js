const initialCallLimit = 200;

/** Returns the call that a failed run most likely failed on: the last one that failed. @param {Run} run */
const findFailedCall = (run) => (run.error ? run.calls.findLast((call) => call.status === "failed") : undefined);

/** @param {string} runId */
function createWaterfall(runId) {
  const element = createElement("div.waterfall");
  /** By call id. @type {Map<number, ReturnType<typeof createCallRow>>} */
  const rows = new Map();
  let limit = initialCallLimit;
  let failedCallId = 0;
  const moreButton = createButton("button", "", () => {
    limit *= 5;
    refreshDetail();
  });

  // An opened call needs more than the height that scrollToFailure leaves.
  element.addEventListener("toggle", expandAround, { capture: true });

  /** Removes the height limit, and keeps the toggled row at its position on the screen. @param {Event} event */
  function expandAround({ target }) {
    const row = /** @type {Element} */ (target);
    const previousTop = row.getBoundingClientRect().top;
    element.style.maxHeight = "none";
    getElement("detail").scrollTop += row.getBoundingClientRect().top - previousTop;
  }

  /** @param {Run} run */
  function render(run) {
    failedCallId = findFailedCall(run)?.id ?? 0;
    const calls = run.calls.filter((call) => call.id <= limit || call.id === failedCallId || call.outcomeUnknown);
    /** @type {Element[]} */
    const children = calls.map((call) => {
      const row = rows.get(call.id) ?? createCallRow(runId, call.id);
      rows.set(call.id, row);
      row.render(run, call);
      return row.element;
    });
    if (calls.length < run.calls.length) {
      setText(moreButton, `Show more calls (${run.calls.length - calls.length} hidden)`);
      children.splice(limit, 0, moreButton);
    }
    updateChildren(element, children);
  }
  return { element, render, getFailedRow: () => rows.get(failedCallId)?.element };
}

/** @param {Call} call */
const listCallMarks = (call) =>
  [call.effect, call.reused && "reused", call.notSent && "not sent", call.outcomeUnknown && "outcome unknown"].filter(
    (mark) => typeof mark === "string",
  );

/** @param {string} runId @param {number} callId */
function createCallRow(runId, callId) {
  const name = createElement("span.name");
  const marks = createElement("span.marks");
  const bar = createElement("span");
  const time = createElement("span.muted");
  const size = createElement("span");
  const data = createElement("div.columns");
  const element = /** @type {HTMLDetailsElement} */ (
    createElement("details.call", createElement("summary", name, marks, createElement("span.track", bar), time, size), data)
  );
  let status = "";
  const refreshCallData = coalesceCalls(async () => {
    const json = await fetchText(`runs/${runId}/calls/${callId}`);
    const [input, result, error] = ["input", "result", "error"].map((name) => getMember(json, name));
    const createPlaceholder = () => createElement("p.muted", status === "running" ? "Not yet." : "Not kept.");
    data.replaceChildren(
      createElement("div", createElement("h4", "Input"), input ? renderJSON(input) : createPlaceholder()),
      createElement(
        "div",
        createElement("h4", error ? "Error" : "Result"),
        error ? createElement("pre.fault", escapeInvisible(JSON.parse(error))) : result ? renderJSON(result) : createPlaceholder(),
      ),
    );
  });
  element.addEventListener("toggle", () => element.open && refreshCallData());

  /** @param {Run} run @param {Call} call */
  function render(run, call) {
    const runDuration = Math.max(getElapsedMillis(run), 0.001);
    bar.style.left = `${Math.min(99.5, (100 * (parseMillis(call.started) - parseMillis(run.started))) / runDuration)}%`;
    bar.style.width = `${(100 * getElapsedMillis(call)) / runDuration}%`;
    setText(time, formatDuration(getElapsedMillis(call)));
    if (status === call.status) return;
    status = call.status;
    name.textContent = escapeInvisible(call.tool);
    name.title = `Call ${call.id}: ${name.textContent}`;
    marks.replaceChildren(...listCallMarks(call).map(createBadge));
    bar.className = "bar " + status;
    bar.title = status;
    size.className = status === "succeeded" ? "muted" : "muted label " + status;
    size.textContent = status === "succeeded" ? formatBytes(call.bytes) : status;
    if (element.open) refreshCallData();
  }
  return { element, render };
}
