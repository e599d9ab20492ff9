// Renders a line or scatter chart in SVG, with linear, logarithmic or categorical axes.

const CHART_LAYOUT = { width: 520, height: 290, left: 62, right: 26, top: 12, bottom: 46 };
const MAX_SERIES_COUNT = 8;
const MAX_TICK_COUNT = 6;

// Uses exponential notation only for large and small values: "2500", but "1e6".
function formatTick(value) {
  const rounded = Number(value.toPrecision(6));
  return rounded >= 1e5 || (rounded > 0 && rounded < 0.01)
    ? rounded.toExponential().replace("+", "") : String(rounded);
}

const subsampleTicks = (ticks) =>
  ticks.filter((_, i) => i % Math.ceil(ticks.length / MAX_TICK_COUNT) === 0);

// An axis has a `title`, `ticks`, format(tick), and normalize(value), which maps to [0, 1].
function makeLogAxis(title, values) {
  const low = Math.floor(Math.log10(findMin(values)));
  const high = Math.max(low + 1, Math.ceil(Math.log10(findMax(values))));
  const ticks = subsampleTicks(Array.from({ length: high - low + 1 }, (_, i) => 10 ** (low + i)));
  const normalize = (value) => (Math.log10(value) - low) / (high - low);
  return { title, ticks, format: formatTick, normalize, domain: [10 ** low, 10 ** high] };
}

function makeLinearAxis(title, values) {
  const max = findMax(values);
  const unit = 10 ** Math.floor(Math.log10(max / 5));
  const step = [1, 2, 5, 10].map((factor) => factor * unit).find((size) => 5 * size >= max) ?? max;
  const stepCount = Math.ceil(max / step);
  const ticks = Array.from({ length: stepCount + 1 }, (_, i) => i * step);
  return { title, ticks, format: formatTick, normalize: (value) => value / (stepCount * step) };
}

function makeCategoryAxis(title, names) {
  const ticks = subsampleTicks([...names.keys()]);
  return { title, ticks, format: (i) => names[i], normalize: (i) => (i + 0.5) / names.length };
}

// Returns the plot and its legend. Each of `series` has a `name` and `points`, and each point is
// {x, y, tooltip, link}. A dashed line is drawn through the points of `roofline`.
function renderChart({ xAxis, yAxis, series, connectsPoints = true, roofline = [] }) {
  const { width, height, left, right, top, bottom } = CHART_LAYOUT;
  const [x1, x2, y1, y2] = [left, width - right, height - bottom, top];
  const scaleX = (value) => x1 + xAxis.normalize(value) * (x2 - x1);
  const scaleY = (value) => y1 + yAxis.normalize(value) * (y2 - y1);
  const formatPoints = (points) => points.map(({ x, y }) => `${scaleX(x)},${scaleY(y)}`).join(" ");
  const getColor = (seriesIndex) => `var(--series-${seriesIndex % MAX_SERIES_COUNT})`;
  const renderLabel = (text, position, anchor = "middle") =>
    svg("text", { ...position, "text-anchor": anchor }, text);
  const renderPoint = ({ x, y, tooltip, link }, seriesIndex) =>
    svg("a", { href: link },
      svg("circle", { cx: scaleX(x), cy: scaleY(y), r: 4, style: `fill: ${getColor(seriesIndex)}` },
        svg("title", {}, tooltip)));

  const description = `${yAxis.title} against ${xAxis.title}`;
  const plot = svg("svg",
    { viewBox: `0 0 ${width} ${height}`, role: "group", "aria-label": description },
    xAxis.ticks.map((tick) => [
      svg("line", { class: "grid", x1: scaleX(tick), x2: scaleX(tick), y1, y2 }),
      renderLabel(xAxis.format(tick), { x: scaleX(tick), y: y1 + 18 })]),
    yAxis.ticks.map((tick) => [
      svg("line", { class: "grid", x1, x2, y1: scaleY(tick), y2: scaleY(tick) }),
      renderLabel(yAxis.format(tick), { x: x1 - 6, y: scaleY(tick) + 4 }, "end")]),
    renderLabel(xAxis.title, { x: (x1 + x2) / 2, y: height - 6 }),
    renderLabel(yAxis.title, { transform: `translate(13 ${(y1 + y2) / 2}) rotate(-90)` }),
    roofline.length > 0 && svg("polyline", { class: "roofline", points: formatPoints(roofline) }),
    series.map(({ points }, index) => [
      connectsPoints &&
        svg("polyline", { points: formatPoints(points), style: `stroke: ${getColor(index)}` }),
      points.map((point) => renderPoint(point, index))]));
  const legendItems = series.map(({ name }, index) =>
    html("span", {}, html("span", { style: `color: ${getColor(index)}` }, "● "), name));
  return [plot, html("div", { class: "legend" }, legendItems)];
}
