// The roofline, sweep and history charts. Each list*Charts function returns one callback per chart,
// so that a chart is rendered only when it is shown.

const MAX_ROOFLINE_POINT_COUNT = 2000;

const listRankedResults = (rankings) =>
  rankings.flatMap((ranking) => ranking.results.filter(isRanked));
const hasFlopsAndBytes = (result) => result.flops > 0 && result.bytes > 0;
const sortByX = (points) => points.sort((a, b) => a.x - b.x);

function makeThroughputPoint(result, x) {
  const tooltip = joinLabels(result.variant, result.ranking.case, formatTime(result.time_us));
  return { x, y: computeThroughput(result).value, tooltip, link: result.link };
}

// Selects the variants that have the most results. The best rank breaks ties.
function makeVariantSeries(results, makePoint) {
  const getBestRank = (group) => findMin(group.map((result) => result.rank));
  return [...Map.groupBy(results, (result) => result.variant)]
    .sort(([, a], [, b]) => b.length - a.length || getBestRank(a) - getBestRank(b))
    .slice(0, MAX_SERIES_COUNT)
    .map(([name, group]) => ({ name, points: sortByX(group.map(makePoint)) }));
}

// The roofline uses the highest bandwidth and FLOP rate among the limits measured for `results`.
function renderRooflineChart(results) {
  const makePoint = (result) => makeThroughputPoint(result, result.flops / result.bytes);
  const plottedResults = results.filter(hasFlopsAndBytes)
    .sort((a, b) => a.rank - b.rank)
    .slice(0, MAX_ROOFLINE_POINT_COUNT);
  const series = [...Map.groupBy(plottedResults, (result) => result.problem)]
    .map(([name, group]) => ({ name, points: group.map(makePoint) }));
  const points = series.flatMap(({ points }) => points);

  const resultsWithLimit = results.filter((result) => result.limit_us > 0);
  const getPeakRate = (field) =>
    findMax(resultsWithLimit.map((result) => result[field] / result.limit_us / 1e6));
  const [tbPerS, tflopPerS] = [getPeakRate("bytes"), getPeakRate("flops")];
  const hasRoofline = tbPerS > 0 && tflopPerS > 0;
  const ridgeX = tflopPerS / tbPerS;
  const ridgeRange = hasRoofline ? [ridgeX / 2, ridgeX * 2] : [];
  const xAxis = makeLogAxis("FLOP per byte", [...points.map(({ x }) => x), ...ridgeRange]);
  const roofline = (hasRoofline ? [xAxis.domain[0], ridgeX, xAxis.domain[1]] : [])
    .map((x) => ({ x, y: Math.min(tflopPerS, x * tbPerS) }));

  const yAxis = makeLogAxis("TFLOP/s", [...points, ...roofline].map(({ y }) => y));
  const limitsLabel = hasRoofline &&
    `highest limits measured: ${formatNumber(tbPerS)} TB/s, ${formatNumber(tflopPerS)} TFLOP/s`;
  const [plot, legend] = renderChart({ xAxis, yAxis, series, roofline, connectsPoints: false });
  return renderCard("Roofline", joinLabels("Problems that count flops", limitsLabel), plot,
    series.length <= MAX_SERIES_COUNT && legend);
}

function listRooflineCharts(rankings) {
  const results = listRankedResults(rankings)
    .filter((result) => !result.ranking.timer || result.timer !== "host");
  return results.some(hasFlopsAndBytes) ? [() => renderRooflineChart(results)] : [];
}

// The x axis is `sweptParam`, or the bytes that each case moves if `sweptParam` is null.
function renderSweepChart(rankings, sweptParam) {
  const results = listRankedResults(rankings);
  const { problem, params } = results[0];
  const series = makeVariantSeries(results, (result) =>
    makeThroughputPoint(result, sweptParam ? result.params[sweptParam] : result.bytes));
  const points = series.flatMap(({ points }) => points);
  const fixedParams = Object.entries(params)
    .filter(([name, value]) => results.every((result) => result.params[name] === value));
  const chart = renderChart({
    xAxis: makeLogAxis(sweptParam ?? "bytes read and written", points.map(({ x }) => x)),
    yAxis: makeLinearAxis(computeThroughput(results[0]).unit, points.map(({ y }) => y)),
    series,
  });
  return renderCard(`${problem}: throughput against size`, formatAssignments(fixedParams), chart);
}

function listSweepCharts(rankings) {
  const getSweepKey = ({ results: [{ problem, problem_hash, params }] }) =>
    JSON.stringify([problem, problem_hash, params.dtype]);
  const timedRankings = rankings.filter(({ results: [first] }) => first.rank && first.bytes > 0);
  return [...Map.groupBy(timedRankings, getSweepKey).values()].flatMap((sweep) => {
    const firstResults = sweep.map((ranking) => ranking.results[0]);
    if (deduplicate(firstResults.map((result) => result.bytes)).length < 2) return [];
    const listValues = (name) => deduplicate(firstResults.map((result) => result.params[name]));
    const sweptParams =
      Object.keys(firstResults[0].params).filter((name) => listValues(name).length > 1);
    const sweepsOneSize =
      sweptParams.length === 1 && listValues(sweptParams[0]).every((value) => value > 0);
    return [() => renderSweepChart(sweep, sweepsOneSize ? sweptParams[0] : null)];
  });
}

function renderHistoryChart(ranking, variants) {
  const records = variants.flatMap((name) => ranking.history[name])
    .sort((a, b) => collator.compare(a.timestamp, b.timestamp));
  const commits = deduplicate(records.map((record) => record.commit));
  const makePoint = ({ commit, timestamp, time_us }) => ({
    x: commits.indexOf(commit),
    y: time_us,
    tooltip: joinLabels(commit, timestamp, formatTime(time_us)),
  });
  const series =
    variants.map((name) => ({ name, points: sortByX(ranking.history[name].map(makePoint)) }));
  const timesUs = records.map((record) => record.time_us);
  const makeYAxis = findMax(timesUs) > 20 * findMin(timesUs) ? makeLogAxis : makeLinearAxis;
  return renderCard("Time against commit", ranking.case, renderChart({
    xAxis: makeCategoryAxis("commit", commits.map((commit) => commit.slice(0, 7))),
    yAxis: makeYAxis("µs", timesUs),
    series,
  }));
}

function listHistoryCharts(rankings) {
  return rankings.flatMap((ranking) => {
    const variants = deduplicate(ranking.results.map((result) => result.variant))
      .filter((name) => getOwnProperty(ranking.history, name))
      .slice(0, MAX_SERIES_COUNT);
    return variants.length > 0 ? [() => renderHistoryChart(ranking, variants)] : [];
  });
}
