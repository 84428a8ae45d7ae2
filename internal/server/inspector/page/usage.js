/**
 * @typedef {{hour: string, caller: string, runs: number, failures: number, savedTokens: number, calls: Record<string, number>}} UsageBucket
 * @typedef {{start: number, label: string}} Interval
 * @typedef {{name: string, total: number, values: number[]}} Series
 */

/** The number of series that get a color of their own in a chart. The rest are summed. */
const maxChartSeries = 6;
const maxUsageTableRows = 50;

let renderedUsageKey = "";

const compactNumberFormat = new Intl.NumberFormat("en-US", { notation: "compact", maximumFractionDigits: 1 });

/** @param {string} caller */
const formatCaller = (caller) => escapeInvisible(caller) || "(local)";

const refreshUsage = coalesceCalls(async () => {
  const dayCount = Number(getInput("usage-days").value);
  const text = await fetchText("usage?days=" + dayCount);
  const intervals = listIntervals(dayCount);
  const selectedCaller = getInput("usage-caller").value;
  const key = JSON.stringify([intervals[0].start, selectedCaller, text]);
  if (key === renderedUsageKey) return;
  renderedUsageKey = key;
  /** @type {UsageBucket[]} */
  const buckets = JSON.parse(text).items.filter((/** @type {UsageBucket} */ bucket) => Date.parse(bucket.hour) >= intervals[0].start);
  renderCallerOptions(buckets, selectedCaller);
  const selected = buckets.filter((bucket) => !selectedCaller || formatCaller(bucket.caller) === selectedCaller);
  getElement("usage").replaceChildren(...(selected.length ? createUsageCards(selected, intervals) : [createEmptyState("No runs in this period")]));
});

/** Returns the last 24 hours for one day, and otherwise local days, oldest first. @param {number} dayCount @returns {Interval[]} */
function listIntervals(dayCount) {
  const hourMillis = 3600e3;
  const count = dayCount === 1 ? 24 : dayCount;
  return Array.from({ length: count }, (_, index) => {
    const age = count - 1 - index;
    if (dayCount === 1) {
      const start = (Math.floor(Date.now() / hourMillis) - age) * hourMillis;
      return { start, label: new Date(start).toLocaleTimeString([], { hour: "2-digit", minute: "2-digit", hourCycle: "h23" }) };
    }
    const now = new Date();
    const date = new Date(now.getFullYear(), now.getMonth(), now.getDate() - age);
    return { start: date.getTime(), label: date.toLocaleDateString([], { month: "short", day: "numeric" }) };
  });
}

/** @param {UsageBucket[]} buckets @param {string} selectedCaller */
function renderCallerOptions(buckets, selectedCaller) {
  const select = getElement("usage-caller");
  const callers = [...new Set([selectedCaller, ...buckets.map((bucket) => formatCaller(bucket.caller))])].filter(Boolean).sort();
  select.hidden = callers.length < 2 && !selectedCaller;
  if (select.dataset.callers === JSON.stringify(callers)) return;
  select.dataset.callers = JSON.stringify(callers);
  select.replaceChildren(new Option("All callers", ""), ...callers.map((caller) => new Option(caller, caller, false, caller === selectedCaller)));
}

/** @param {UsageBucket[]} buckets @param {Interval[]} intervals */
function createUsageCards(buckets, intervals) {
  /** @param {(bucket: UsageBucket) => number} getValue */
  const sumByCaller = (getValue) => buildSeries(buckets, intervals, (bucket) => [[formatCaller(bucket.caller), getValue(bucket)]]);
  const runSeries = sumByCaller((bucket) => bucket.runs);
  const failureSeries = sumByCaller((bucket) => bucket.failures);
  const callSeries = sumByCaller((bucket) => sumNumbers(Object.values(bucket.calls)));
  const tokenSeries = sumByCaller((bucket) => bucket.savedTokens);
  const toolSeries = buildSeries(buckets, intervals, (bucket) => Object.entries(bucket.calls).map(([tool, count]) => [escapeInvisible(tool), count]));
  // A caller has the same position, and so the same color, in every chart.
  const callers = runSeries.map((series) => series.name);
  const columns = [runSeries, failureSeries, callSeries, tokenSeries];
  for (const column of columns) column.sort((a, b) => callers.indexOf(a.name) - callers.indexOf(b.name));
  return [
    createChart("Runs", runSeries, intervals),
    createChart("Failed runs", failureSeries, intervals),
    createChart("Calls by tool", toolSeries, intervals),
    createChart("Tokens kept out of context (estimate)", tokenSeries, intervals),
    createUsageTable(
      "By caller",
      ["Caller", "Runs", "Failed", "Calls", "Tokens"],
      callers.map((caller, index) => [caller, ...columns.map((column) => column[index].total)]),
    ),
    createUsageTable(
      "By tool",
      ["Tool", "Calls"],
      toolSeries.map((series) => [series.name, series.total]),
    ),
  ];
}

/** @param {number[]} numbers */
const sumNumbers = (numbers) => numbers.reduce((sum, number) => sum + number, 0);

/**
 * Returns one series for each name that listValues yields, the largest total first.
 * @param {UsageBucket[]} buckets
 * @param {Interval[]} intervals
 * @param {(bucket: UsageBucket) => [string, number][]} listValues
 */
function buildSeries(buckets, intervals, listValues) {
  /** @type {Map<string, Series>} */
  const seriesByName = new Map();
  for (const bucket of buckets) {
    const hour = Date.parse(bucket.hour);
    const index = intervals.filter((interval) => interval.start <= hour).length - 1;
    for (const [name, value] of listValues(bucket)) {
      const series = seriesByName.get(name) ?? { name, total: 0, values: intervals.map(() => 0) };
      series.total += value;
      series.values[index] += value;
      seriesByName.set(name, series);
    }
  }
  return [...seriesByName.values()].sort((a, b) => b.total - a.total);
}

/** Returns a stacked bar chart. @param {string} title @param {Series[]} allSeries @param {Interval[]} intervals */
function createChart(title, allSeries, intervals) {
  const shown = allSeries.slice(0, maxChartSeries);
  const rest = allSeries.slice(maxChartSeries);
  if (rest.length) {
    const values = intervals.map((_, index) => sumNumbers(rest.map((series) => series.values[index])));
    shown.push({ name: formatCount(rest.length, "other"), total: sumNumbers(values), values });
  }
  const totals = intervals.map((_, index) => sumNumbers(shown.map((series) => series.values[index])));
  const maximum = Math.max(1, ...totals);
  const bars = intervals.map((interval, index) => {
    const bar = createElement("div.stack");
    bar.title = `${interval.label}: ${totals[index].toLocaleString("en-US")}`;
    shown.forEach((series, seriesIndex) => {
      if (!series.values[index]) return;
      const segment = createElement("span.series-" + seriesIndex);
      segment.style.height = `${(100 * series.values[index]) / maximum}%`;
      bar.append(segment);
      bar.title += `\n${series.name}: ${series.values[index].toLocaleString("en-US")}`;
    });
    return bar;
  });
  const plot = createElement("div.plot", createElement("span.muted", compactNumberFormat.format(maximum)), ...bars);
  plot.role = "img";
  plot.ariaLabel = `${title}. ${intervals.map((interval, index) => `${interval.label}: ${totals[index]}`).join(", ")}`;
  const axisLabels = [0, intervals.length >> 1, intervals.length - 1].map((index) => createElement("span", intervals[index].label));
  return createCard(
    title,
    createElement("strong.sum", sumNumbers(totals).toLocaleString("en-US")),
    plot,
    createElement("div.axis.muted", ...axisLabels),
    createElement("div.legend.muted", ...shown.map((series, index) => series.total > 0 && createElement("span", createElement("i.series-" + index), series.name))),
  );
}

/** @param {string} title @param {string[]} headings @param {(string | number)[][]} rows */
function createUsageTable(title, headings, rows) {
  const omittedCount = rows.length - maxUsageTableRows;
  return createCard(
    title,
    createElement(
      "table",
      createElement("tr", ...headings.map((heading) => createElement("th.muted", heading))),
      ...rows.slice(0, maxUsageTableRows).map((row) => createElement("tr", ...row.map((cell) => createElement("td", cell.toLocaleString("en-US"))))),
    ),
    omittedCount > 0 && createElement("p.muted", `and ${omittedCount.toLocaleString("en-US")} more`),
  );
}
