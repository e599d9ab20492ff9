// Renders the overview and its filters, and selects the view from the URL fragment.

const RANKINGS_PER_PAGE = 20;
const CHARTS_PER_PAGE = 2;

const getElement = (id) => document.getElementById(id);

// Each element of `data.boards` is the ranking of one case.
function loadData() {
  const data = JSON.parse(getElement("data").textContent);
  data.profiles = JSON.parse(getElement("profiles").textContent);
  data.boards.forEach((ranking, rankingIndex) => ranking.results.forEach((result, resultIndex) => {
    const labels = [ranking.case, result.variant, result.verdict, ...Object.values(result.meta)];
    const searchText = labels.join(" ").toLowerCase();
    Object.assign(result, { ranking, link: `#${rankingIndex}/${resultIndex}`, searchText });
  }));
  return data;
}

const containsAll = (text, searchTerms) => searchTerms.every((term) => text.includes(term));

function renderSummaryCard(summary, data, searchTerms) {
  const formatFraction = (fraction) => formatPercent(100 * fraction);
  const columns = [
    { title: data.by.join(" / "), getValue: (score) => score.group },
    makeNumberColumn("Attempted", (score) => score.attempted),
    makeNumberColumn("Correct", (score) => score.correct, (count) => `${count} / ${summary.cases}`),
    makeNumberColumn("Share correct", (score) => score.share_correct, formatFraction),
    makeNumberColumn("Geomean speedup", (score) => score.geomean_speedup, formatRatio),
    ...data.fast_p.map((threshold, i) =>
      makeNumberColumn(`fast_${threshold}`, (score) => score.fast_p[i], formatFraction)),
    makeNumberColumn("Best of", (score) => score.best_of),
  ];
  const scores =
    summary.scores.filter((score) => containsAll(score.group.toLowerCase(), searchTerms));
  if (searchTerms.length > 0 && scores.length === 0) return null;
  const baselineNote = summary.baselines.length === 0 ? "" :
    `Speedups and fast_p are relative to ${summary.baselines.join(", ")}, on the ` +
    `${summary.cases_with_baseline} of ${summary.cases} cases that have a baseline.`;
  const renderExclusions = (title, names) => names.length > 0 &&
    html("details", {}, html("summary", {}, `${title} (${names.length})`),
      renderTable([{ title: "Name", class: "wrapped", getValue: (name) => name }], names));
  return renderCard("Across problems",
    "A failed or missing case counts as a failure. Each group's best source counts. " +
      baselineNote,
    scores.length > 0 && renderTable(columns, scores),
    renderExclusions("Unverifiable, so excluded", summary.unverifiable),
    renderExclusions("No kernel of its own, so not counted as correct", summary.no_own_kernel));
}

// Shows only the rankings with the device and conditions of `summary`, because times measured under
// different conditions are not comparable.
function renderOverviewBody(summary, data, problem, searchTerms) {
  const matchesFilter = (result) => containsAll(result.searchText, searchTerms);
  const matches = data.boards
    .filter((ranking) => ranking.device === summary.device)
    .filter((ranking) => ranking.conditions === summary.conditions)
    .filter((ranking) => !problem || ranking.results[0].problem === problem)
    .map((ranking) => ({ ranking, results: ranking.results.filter(matchesFilter) }))
    .filter(({ results }) => results.length > 0);
  if (matches.length === 0) return html("p", { class: "muted" }, "No result matches the filters.");

  const filteredRankings = matches.map(({ ranking, results }) => ({ ...ranking, results }));
  const charts = [listRooflineCharts, listSweepCharts, listHistoryCharts]
    .flatMap((listCharts) => listCharts(filteredRankings));
  const [chartList, rankingList] = [html("div", { class: "charts" }), html("div")];
  const renderMatch = ({ ranking, results }) => renderRankingCard(ranking, results);
  return [
    !problem && renderSummaryCard(summary, data, searchTerms),
    chartList, paginate(chartList, charts, CHARTS_PER_PAGE, (render) => render(), "charts"),
    rankingList, paginate(rankingList, matches, RANKINGS_PER_PAGE, renderMatch, "cases"),
  ];
}

function renderOverview(data) {
  const renderOption = (text, value) => html("option", { value }, text);
  const deviceSelect = html("select",
    { id: "device", "aria-label": "Device", onchange: updateBody },
    data.summaries.map((summary, i) =>
      renderOption(joinLabels(summary.device, summary.conditions), i)));
  const maxCaseCount = findMax(data.summaries.map((summary) => summary.cases));
  deviceSelect.value = data.summaries.findIndex((summary) => summary.cases === maxCaseCount);
  const problems = deduplicate(data.boards.map((ranking) => ranking.results[0].problem));
  const problemSelect = html("select",
    { id: "problem", "aria-label": "Problem", onchange: updateBody },
    renderOption("All problems", ""), problems.map((name) => renderOption(name, name)));
  const filterInput = html("input", {
    id: "filter", type: "search", "aria-label": "Filter", oninput: updateBody,
    placeholder: "Filter by name, case, verdict or label",
  });
  const body = html("div");
  function updateBody() {
    const searchTerms = filterInput.value.toLowerCase().split(/\s+/).filter(Boolean);
    const summary = data.summaries[deviceSelect.value];
    const content = renderOverviewBody(summary, data, problemSelect.value, searchTerms);
    body.replaceChildren();
    populateElement(body, {}, [content]);
  }
  updateBody();
  const controls = html("div", { class: "controls" }, deviceSelect, problemSelect, filterInput);
  return html("div", {}, controls, body);
}

function toggleTheme() {
  const { style } = document.documentElement;
  const prefersDark = matchMedia("(prefers-color-scheme: dark)").matches;
  const isDark = style.colorScheme ? style.colorScheme === "dark" : prefersDark;
  style.colorScheme = isDark ? "light" : "dark";
}

function main() {
  const data = loadData();
  // The overview is rendered once, so that its filters persist when the user navigates back.
  const overview = renderOverview(data);
  let overviewScrollY = 0;
  function showCurrentView() {
    const [rankingIndex, resultIndex] = location.hash.slice(1).split("/").map(Number);
    const result = data.boards[rankingIndex]?.results[resultIndex];
    if (overview.isConnected) overviewScrollY = scrollY;
    const view = result ? html("div", {}, renderResultView(result, data)) : overview;
    getElement("view").replaceChildren(view);
    scrollTo(0, result ? 0 : overviewScrollY);
  }
  document.title = getElement("title").textContent = data.title;
  getElement("theme").addEventListener("click", toggleTheme);
  addEventListener("hashchange", showCurrentView);
  showCurrentView();
}

main();
