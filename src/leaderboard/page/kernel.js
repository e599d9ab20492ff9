// Renders the detail view of one result: its metrics, downloads, ranking, launches and source.

// Each of `fields` is a [name, value] pair. A field with a null or empty value is omitted.
function renderFields(fields, attributes = {}) {
  const renderField = ([name, value]) =>
    html("div", {}, html("dt", {}, name), html("dd", {}, value));
  return html("dl", attributes,
    fields.filter(([, value]) => value != null && value !== "").map(renderField));
}

const formatOptional = (value, format) => (value == null ? null : format(value));

const CORRECTNESS_LABELS = { pass: "Yes", skipped: "Not run", unverifiable: "Unverifiable" };

function listSummaryFields(result) {
  const correctness = CORRECTNESS_LABELS[result.verdict] ?? `No: ${result.verdict}`;
  const baselines = result.ranking.baselines.filter((name) => getOwnProperty(result.speedup, name));
  const listBaselineFields = (name) => [
    [formatSpeedupTitle(name), formatRatio(result.speedup[name])],
    [`${getOwnProperty(TORCH_NAMES, name) ?? name} runtime`,
      formatTime(result.time_us * result.speedup[name])],
  ];
  const formatMargin = ([, highUs]) => `± ${formatTime(highUs - result.time_us)}`;
  const formatThroughput = ({ value, unit }) => `${formatNumber(value)} ${unit}`;
  const throughput = result.time_us && computeThroughput(result);
  return [
    ["Correct", renderVerdict(correctness, result)],
    ["Suite verdict", result.suite_verdict],
    ["Rank", formatOptional(result.rank, formatRank)],
    ["Runtime", formatOptional(result.time_us, formatTime)],
    ["95% interval", formatOptional(result.time_ci_us, formatMargin)],
    ["Host time", formatOptional(getLongHostTime(result), formatTime)],
    ...baselines.flatMap(listBaselineFields),
    ["Throughput", throughput?.value ? formatThroughput(throughput) : null],
    ["% of limit", formatOptional(result.percent_of_limit, formatPercent)],
    ["Max diff", formatOptional(result.max_abs_diff, formatDiff)],
    ["Max relative diff", formatOptional(result.max_rel_diff, formatDiff)],
    ["Operation", result.problem],
    ...Object.entries(result.meta),
  ];
}

function renderDownloadButton(title, path, getContents) {
  function download() {
    const blob = new Blob([getContents()], { type: "application/octet-stream" });
    const href = URL.createObjectURL(blob);
    html("a", { href, download: path.split("/").at(-1) }).click();
    URL.revokeObjectURL(href);
  }
  return html("button", { type: "button", onclick: download }, `↓ ${title}`);
}

function renderProfileButton(result, profiles) {
  const base64 = result.profile && getOwnProperty(profiles, result.profile);
  if (base64) {
    const decodeProfile = () => Uint8Array.from(atob(base64), (char) => char.charCodeAt(0));
    return renderDownloadButton("Profile (Nsight Compute)", result.profile, decodeProfile);
  }
  const formatLaunches = () => JSON.stringify(result.kernels, null, 1);
  return result.kernels.length > 0 &&
    renderDownloadButton("Profile (launches)", `${result.variant}-launches.json`, formatLaunches);
}

function renderDownloads(result, data) {
  const { ranking, link, searchText, environment, has_long_host_time, ...reportFields } = result;
  const report = {
    schema: data.schema,
    environment: data.environments[environment],
    results: [reportFields],
  };
  const formatReport = () => JSON.stringify(report, null, 1);
  const renderSourceButton = (title, { path, hash }) =>
    getOwnProperty(data.sources, hash) != null &&
      renderDownloadButton(title, path, () => data.sources[hash]);
  return html("div", { class: "controls" },
    renderDownloadButton("Evaluation", `${result.variant}.json`, formatReport),
    result.reference && renderSourceButton("Reference", result.reference),
    result.sources.map((source) =>
      renderSourceButton(result.sources.length > 1 ? source.path : "Source", source)),
    renderProfileButton(result, data.profiles));
}

const LAUNCH_COLUMNS = [
  { title: "Kernel", class: "wrapped", getValue: (kernel) => kernel.name },
  makeNumberColumn("Launches", (kernel) => kernel.launches),
  makeNumberColumn("Grid", (kernel) => kernel.grid.join(" × ")),
  makeNumberColumn("Block", (kernel) => kernel.block.join(" × ")),
  makeNumberColumn("Registers", (kernel) => kernel.registers),
  makeNumberColumn("Shared bytes", (kernel) => kernel.shared_bytes),
  makeNumberColumn("Local bytes", (kernel) => kernel.local_bytes),
];

function listRunFields(result, data) {
  return [
    ["timer", result.timer],
    ["host time per call", formatOptional(result.host_us ?? result.wall_us, formatTime)],
    ["cache", result.settings.cache],
    ["flags", result.flags.join(" ")],
    ["variables", formatAssignments(Object.entries(result.variables))],
    ["libraries", result.libraries.join(", ")],
    ["profile", result.profile],
    ["seed", String(result.seed)],
    ["measured", result.timestamp],
    ...Object.entries(result.clocks_mhz).map(([name, mhz]) => [`${name} clock`, `${mhz} MHz`]),
    ...Object.entries(data.environments[result.environment]),
  ];
}

function renderResultView(result, data) {
  const { ranking } = result;
  const notes = [!isRanked(result) && getUnrankedReason(result), result.repeat, ...result.warnings];
  const renderSourceCard = ({ path, hash }) => renderCard("Source", path,
    html("pre", {}, getOwnProperty(data.sources, hash) ?? "This file is not in the report."));
  return [
    html("p", { class: "controls" }, html("a", { href: "#" }, "← All cases")),
    renderCard(result.variant, joinLabels(ranking.case, ranking.device, ranking.conditions),
      renderFields(listSummaryFields(result), { class: "large" }),
      notes.filter(Boolean).map((text) => html("pre", {}, text)),
      renderDownloads(result, data)),
    renderRankingCard(ranking, ranking.results),
    result.kernels.length > 0 &&
      renderCard("Launches", "Per call", renderTable(LAUNCH_COLUMNS, result.kernels)),
    result.sources.map(renderSourceCard),
    getOwnProperty(ranking.history, result.variant) &&
      html("div", { class: "charts" }, renderHistoryChart(ranking, [result.variant])),
    renderCard("Settings and environment", "", renderFields(listRunFields(result, data))),
  ];
}
