// Builds DOM elements and formats numbers. User-supplied text is inserted only as text nodes,
// never as markup.

function populateElement(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value != null) element.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) {
    if (child != null && child !== false) element.append(child);
  }
  return element;
}

const SVG_NAMESPACE = "http://www.w3.org/2000/svg";

const html = (tag, attributes = {}, ...children) =>
  populateElement(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  populateElement(document.createElementNS(SVG_NAMESPACE, tag), attributes, children);

const renderCard = (title, subtitle, ...body) =>
  html("section", {}, html("h2", {}, title), html("p", { class: "muted" }, subtitle), body);

// Appends the first `pageSize` of `items` to `parent`, and returns a button that appends the next
// page. A leaderboard can have tens of thousands of results.
function paginate(parent, items, pageSize, renderItem, itemsLabel) {
  let shownCount = 0;
  const button = html("button", { class: "more", type: "button", onclick: showNextPage });
  function showNextPage() {
    populateElement(parent, {}, items.slice(shownCount, (shownCount += pageSize)).map(renderItem));
    button.textContent = `Show more (${items.length - shownCount} ${itemsLabel} left)`;
    button.hidden = shownCount >= items.length;
  }
  showNextPage();
  return button;
}

const deduplicate = (items) => [...new Set(items)];
const findMax = (numbers) => numbers.reduce((a, b) => Math.max(a, b), -Infinity);
const findMin = (numbers) => numbers.reduce((a, b) => Math.min(a, b), Infinity);
// Keys are user-supplied, so a key such as "constructor" must not resolve through the prototype.
const getOwnProperty = (object, key) => (Object.hasOwn(object, key) ? object[key] : null);
const joinLabels = (...labels) => labels.filter(Boolean).join(" · ");
const formatAssignments = (entries) => entries.map((entry) => entry.join("=")).join(" ");

const formatNumber = (value) => (value >= 99.95 ? value.toFixed(0) : value.toPrecision(3));
const formatRatio = (ratio) => `${formatNumber(ratio)}×`;
const formatPercent = (percent) => `${percent.toFixed(1)}%`;
const formatDiff = (diff) => diff.toExponential(1);

function formatTime(timeUs) {
  if (timeUs < 1e3) return `${formatNumber(timeUs)} µs`;
  return timeUs < 1e6 ? `${formatNumber(timeUs / 1e3)} ms` : `${formatNumber(timeUs / 1e6)} s`;
}

const formatRank = (rank) => `${["🥇", "🥈", "🥉"][rank - 1] ?? ""} ${rank}`;

const TORCH_NAMES = { "torch-eager": "Native", "torch-compile": "Compile" };
const formatSpeedupTitle = (baseline) =>
  getOwnProperty(TORCH_NAMES, baseline) ? `Speedup ${TORCH_NAMES[baseline]}` : `vs ${baseline}`;

function computeThroughput(result) {
  return result.flops > 0
    ? { value: result.flops / result.time_us / 1e6, unit: "TFLOP/s" }
    : { value: result.bytes / result.time_us / 1e3, unit: "GB/s" };
}

const isRanked = (result) => Boolean(result.rank);
