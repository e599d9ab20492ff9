// Renders sortable tables, and the ranking of one case as such a table.

const ROWS_PER_PAGE = 25;
const collator = new Intl.Collator("en", { numeric: true });

// Each of `columns` has a `title` and getValue(row), and may have format(value, row) and a `class`.
function renderTable(columns, rows) {
  const body = html("tbody");
  const footer = html("div");
  const headers = columns.map((column) =>
    html("th", { class: column.class, scope: "col" },
      html("button", { type: "button", onclick: () => sortBy(column) }, column.title)));

  function renderCell(column, row) {
    const value = column.getValue(row);
    const content = value == null ? "" : (column.format ?? String)(value, row);
    const title = typeof value === "string" ? value : null;
    return html("td", { class: column.class, title }, content);
  }

  function showRows(sortedRows) {
    body.replaceChildren();
    const renderRow = (row) => html("tr", {}, columns.map((column) => renderCell(column, row)));
    footer.replaceChildren(paginate(body, sortedRows, ROWS_PER_PAGE, renderRow, "rows"));
  }

  function sortBy(column) {
    const sortedHeader = headers[columns.indexOf(column)];
    const sign = sortedHeader.getAttribute("aria-sort") === "ascending" ? -1 : 1;
    for (const header of headers) header.removeAttribute("aria-sort");
    sortedHeader.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    showRows([...rows].sort((first, second) => {
      const [a, b] = [column.getValue(first), column.getValue(second)];
      if (a == null || b == null) return (a == null) - (b == null);
      return sign * (typeof a === "string" ? collator.compare(a, b) : a - b);
    }));
  }

  showRows(rows);
  const head = html("thead", {}, html("tr", {}, headers));
  return html("div", {}, html("div", { class: "scroll" }, html("table", {}, head, body)), footer);
}

const makeNumberColumn = (title, getValue, format) =>
  ({ title, getValue, format, class: "number" });

const getLongHostTime = (result) => (result.has_long_host_time ? result.host_us : null);
const HOST_TIME_COLUMN = makeNumberColumn("Host time", getLongHostTime, formatTime);

const NAME_COLUMN = {
  title: "Name",
  getValue: (result) => result.variant,
  format: (name, result) => html("a", { href: result.link }, name),
};

const makeMetaColumns = (results) =>
  deduplicate(results.flatMap((result) => Object.keys(result.meta)))
    .map((key) => ({ title: key, getValue: (result) => getOwnProperty(result.meta, key) }));

// A bar's length is proportional to speed, not time, so that one slow variant does not shrink all
// other bars.
function makeBarColumn(rankedResults) {
  const fastestUs = findMin(rankedResults.map((result) => result.time_us));
  const toPercent = (timeUs) => Math.min(100, (92 * fastestUs) / timeUs);
  function format(_, result) {
    const [lowUs, highUs] = result.time_ci_us;
    const fillStyle = `width: ${toPercent(result.time_us)}%`;
    const intervalStyle = `left: ${toPercent(highUs)}%; right: ${100 - toPercent(lowUs)}%`;
    const title = `95% interval: ${formatTime(lowUs)} to ${formatTime(highUs)}`;
    return html("div", { class: "bar", title },
      html("div", { class: result.baseline ? "fill baseline" : "fill", style: fillStyle }),
      html("div", { class: "interval", style: intervalStyle }));
  }
  return { title: "Speed", class: "bars", getValue: (result) => -result.time_us, format };
}

function makeRankedColumns(rankedResults) {
  const makeSpeedupColumn = (baseline) => makeNumberColumn(formatSpeedupTitle(baseline),
    (result) => getOwnProperty(result.speedup, baseline), formatRatio);
  const { unit } = computeThroughput(rankedResults[0]);
  return [
    { title: "Rank", class: "rank", getValue: (result) => result.rank, format: formatRank },
    NAME_COLUMN,
    makeNumberColumn("Runtime", (result) => result.time_us, formatTime),
    makeBarColumn(rankedResults),
    ...(rankedResults.some((result) => result.has_long_host_time) ? [HOST_TIME_COLUMN] : []),
    ...rankedResults[0].ranking.baselines.map(makeSpeedupColumn),
    makeNumberColumn(unit, (result) => computeThroughput(result).value || null, formatNumber),
    makeNumberColumn("% of limit", (result) => result.percent_of_limit, formatPercent),
    makeNumberColumn("Max diff", (result) => result.max_abs_diff, formatDiff),
    ...makeMetaColumns(rankedResults),
  ];
}

function getUnrankedReason(result) {
  if (result.verdict !== "pass") return result.reason ?? "";
  if (result.ranking.unverifiable) return "the case is unverifiable";
  return "it launched no kernel of its own";
}

const VERDICT_CLASSES = { pass: "success", skipped: "muted" };
const renderVerdict = (text, { verdict }) =>
  html("span", { class: VERDICT_CLASSES[verdict] ?? "failure" }, text);

function makeUnrankedColumns(results) {
  const getVerdictText = (result) => joinLabels(result.verdict, result.cause);
  return [
    { ...NAME_COLUMN, title: "Not ranked" },
    { title: "Verdict", getValue: getVerdictText, format: renderVerdict },
    { title: "Reason", class: "wrapped", getValue: getUnrankedReason },
    ...makeMetaColumns(results),
  ];
}

// `results` is the subset of `ranking.results` that matches the filter.
function renderRankingCard(ranking, results) {
  const rankedResults = results.filter(isRanked);
  const unrankedResults = results.filter((result) => !isRanked(result));
  const timerLabel = ranking.timer && `timed by ${ranking.timer}`;
  return renderCard(ranking.case, joinLabels(ranking.device, timerLabel, ranking.conditions),
    rankedResults.length > 0 &&
      renderTable(makeRankedColumns(ranking.results.filter(isRanked)), rankedResults),
    unrankedResults.length > 0 &&
      renderTable(makeUnrankedColumns(unrankedResults), unrankedResults));
}
