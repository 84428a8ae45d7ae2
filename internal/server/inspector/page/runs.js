/** The runs that match the filter, newest first. @type {RunSummary[]} */
let runs = [];

/** The run that is displayed while the URL names none. @type {string | undefined} */
let followedRunId;

/** Rows by run id. They are updated in place, which keeps the focus and a click in progress. @type {Map<string, ReturnType<typeof createRunRow>>} */
let runRows = new Map();

/** New rows would move the one that the user is about to click, so none is added until this time. */
let listFrozenUntil = 0;

const refreshRuns = coalesceCalls(async () => {
  const query = getInput("filter").value.trim();
  runs = (await fetchJSON("runs?" + new URLSearchParams({ limit: "1000", query }))).items;
  const savedBytes = runs.reduce((sum, run) => sum + (run.parent ? 0 : getSavedContextBytes(run)), 0);
  setText(getElement("total"), savedBytes ? `${formatBytes(savedBytes)} kept out of context in ${formatCount(runs.length, "run")}` : "");
  setText(getElement("no-match"), query && !runs.length ? `No run matches “${query}”.` : "");
  updateSelection();
  if (!currentRunView) refreshDetail();
});

/** @param {RunSummary} run */
const getSavedContextBytes = (run) => (run.ended ? Math.max(0, run.toolBytes - run.contextBytes) : 0);

/** @param {RunSummary} run */
function getRunLabel(run) {
  if (run.interrupted) return "interrupted";
  return run.yielded && run.status === "running" ? "yielded" : run.status;
}

const getRunIdInURL = () => /^#runs\/([\w-]+)$/.exec(location.hash)?.[1];

const getSelectedRunId = () => getRunIdInURL() ?? followedRunId;

/** Follows the newest top-level run, unless the displayed one is in use, and renders the list. */
function updateSelection() {
  const newestId = (runs.find((run) => !run.parent) ?? runs[0])?.id;
  if (newestId && newestId !== followedRunId && (getRunIdInURL() || !isDetailInUse())) {
    followedRunId = newestId;
    refreshDetail();
  }
  renderRunList();
}

function renderRunList() {
  const previousRows = runRows;
  const isFrozen = Date.now() < listFrozenUntil && previousRows.size > 0;
  const listedRuns = runs.filter((run) => !isFrozen || previousRows.has(run.id));
  const selectedId = getSelectedRunId();
  // The list is one tab stop, so that Tab moves from it to the detail.
  const tabStopId = listedRuns.some((run) => run.id === selectedId) ? selectedId : listedRuns[0]?.id;
  runRows = new Map();
  for (const run of listedRuns) {
    const row = previousRows.get(run.id) ?? createRunRow(run);
    row.render(run, run.id === selectedId, run.id === tabStopId);
    runRows.set(run.id, row);
  }
  updateChildren(
    getElement("run-list"),
    [...runRows.values()].map((row) => row.element),
  );
}

/** @param {RunSummary} initial */
function createRunRow({ id, parent, preview, started }) {
  const title =
    preview
      .split("\n")
      .map((line) => line.replace(/^\s*(\/\/|```\w*)?\s*/, ""))
      .find(Boolean) ?? "(empty)";
  const symbol = createElement("span");
  const label = createElement("span");
  const facts = createElement("span");
  const link = createLink(
    "#runs/" + id,
    "a",
    symbol,
    createElement("span.title", (parent ? "↳ " : "") + escapeInvisible(title)),
    createElement("time.muted", new Date(started).toLocaleTimeString([], { hourCycle: "h23" })),
    createElement("span.facts.muted", label, facts),
  );
  let renderedKey = "";

  /** @param {RunSummary} run @param {boolean} isSelected @param {boolean} isTabStop */
  function render(run, isSelected, isTabStop) {
    const text = getRunLabel(run);
    const key = [text, run.callCount, isSelected, isTabStop].join();
    if (key === renderedKey) return;
    renderedKey = key;
    symbol.className = "symbol " + text;
    label.className = "label " + text;
    label.textContent = text;
    const duration = run.ended && formatDuration(getElapsedMillis(run));
    const parts = [formatOtherCaller(run), formatCount(run.callCount, "call"), duration, escapeInvisible(run.session)];
    facts.textContent = " · " + parts.filter(Boolean).join(" · ");
    link.ariaCurrent = isSelected ? "true" : null;
    link.tabIndex = isTabStop ? 0 : -1;
  }
  return { element: createElement("li", link), render };
}

function focusRunList() {
  /** @type {HTMLElement | null} */ (getElement("run-list").querySelector('a[tabindex="0"]'))?.focus();
}

/** @param {KeyboardEvent} event in the runs view */
function handleRunsKey(event) {
  const target = /** @type {HTMLElement} */ (event.target);
  if (event.altKey || event.ctrlKey || event.metaKey || event.shiftKey) return;
  const row = target.closest("#run-list li");
  const list = getElement("run-list");
  /** @type {Record<string, Element | null | undefined>} */
  const rowByKey = {
    ArrowUp: row?.previousElementSibling,
    ArrowDown: row?.nextElementSibling,
    Home: list.firstElementChild,
    End: list.lastElementChild,
  };
  if (row && event.key in rowByKey) selectRow(rowByKey[event.key] ?? row);
  else if (row && event.key === "ArrowRight") {
    selectRow(row);
    getElement("detail").focus();
  } else if (target.id === "filter" ? event.key === "ArrowDown" : event.key === "Escape") focusRunList();
  else return;
  event.preventDefault();
}

/** Opens the run of row without adding an entry to the browser's history. @param {Element} row */
function selectRow(row) {
  const link = /** @type {HTMLAnchorElement} */ (row.firstElementChild);
  history.replaceState(null, "", link.href);
  renderRunList();
  refreshDetail();
  link.focus();
}
