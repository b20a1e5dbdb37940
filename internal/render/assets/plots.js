// The trend over baseline versions, and the plots of cost and latency.

const frame = { width: 360, height: 200, left: 48, right: 340, top: 10, bottom: 174 };

// axis maps low..high, widened to round numbers, onto the pixels from..to.
function axis(low, high, from, to, leastStep = 0) {
  const rough = Math.max((high - low || 1) / 4, leastStep);
  const unit = 10 ** Math.floor(Math.log10(rough));
  const step = unit * [1, 2, 5, 10].find((m) => m * unit >= rough);
  const first = Math.floor(low / step);
  const steps = Math.max(Math.ceil(high / step - 1e-9) - first, 1);
  const ticks = Array.from({ length: steps + 1 }, (_, i) => (first + i) * step);
  return { ticks, end: ticks[steps], at: (v) => from + ((v - ticks[0]) / (steps * step)) * (to - from) };
}

const xLabel = (x, label) => svg("text", { x, y: frame.bottom + 17, "text-anchor": "middle" }, label);

function plot(title, caption, y, show, ...marks) {
  const rules = y.ticks.flatMap((v) => [
    svg("line", { class: "rule", x1: frame.left, x2: frame.right, y1: y.at(v), y2: y.at(v) }),
    svg("text", { x: frame.left - 7, y: y.at(v) + 4, "text-anchor": "end" }, show(v)),
  ]);
  const picture = svg("svg", { viewBox: `0 0 ${frame.width} ${frame.height}`, role: "group", "aria-label": `${title}: ${caption}` }, rules, ...marks);
  byId("plots").append(html("figure", { class: "card" }, html("figcaption", {}, html("h2", {}, title), html("small", {}, caption)), picture));
}

function plotTrend(points) {
  const y = axis(Math.min(...points.map((p) => p.low)), Math.max(...points.map((p) => p.high)), frame.bottom, frame.top);
  const x = (i) => frame.left + ((i + 0.5) / points.length) * (frame.right - frame.left);
  const every = Math.ceil(points.length / 6);
  const marks = points.map((p, i) =>
    svg("g", { "data-tone": p.current ? byId("verdict").dataset.tone : "baseline" },
      svg("title", {}, `${p.label}: ${estimate(p.rate, p)}; ${p.note}`),
      svg("line", { class: "span", x1: x(i), x2: x(i), y1: y.at(p.low), y2: y.at(p.high) }),
      svg("circle", { class: p.current ? "mark" : "hollow", cx: x(i), cy: y.at(p.rate), r: 4 }),
      (points.length - 1 - i) % every === 0 && xLabel(x(i), p.label)));
  const line = svg("polyline", { class: "guide", points: points.map((p, i) => `${x(i)},${y.at(p.rate)}`).join(" ") });
  plot("Trend", "pass@1 of each baseline, with its 95% interval. Their tasks can differ.", y, percent, line, marks);
}

// Tasks that fall on one spot share a mark, which is that of the worst.
function plotAgainstBaseline({ key, name, show }, tasks) {
  const most = tasks.reduce((m, t) => Math.max(m, t.baseline[key], t.current[key]), 0);
  const x = axis(0, most, frame.left, frame.right);
  const y = axis(0, most, frame.bottom, frame.top);
  const spots = new Map();
  for (const t of tasks) {
    const [cx, cy] = [x.at(t.baseline[key]), y.at(t.current[key])];
    const spot = `${Math.round(cx / 3)},${Math.round(cy / 3)}`;
    if (spots.has(spot)) continue;
    spots.set(spot, svg("circle", { class: "mark", "data-tone": t.status, "data-task": t.id, cx, cy, r: 3.5 },
      svg("title", {}, `${t.id} (${t.status}): ${show(t.baseline[key])} to ${show(t.current[key])}`)));
  }
  const same = svg("line", { class: "guide", x1: frame.left, y1: frame.bottom, x2: frame.right, y2: frame.top });
  plot(name, "Task means: baseline across, this run up. Above the line is a rise.", y, show, same, x.ticks.map((v) => xLabel(x.at(v), show(v))), [...spots.values()].reverse());
}

function plotSpread({ key, name, show }, tasks) {
  const x = axis(0, tasks.reduce((m, t) => Math.max(m, t.current[key]), 0), frame.left, frame.right);
  const counts = Array(20).fill(0);
  const width = x.end / counts.length;
  for (const t of tasks) counts[Math.min(Math.floor(t.current[key] / width), counts.length - 1)]++;
  const y = axis(0, Math.max(...counts), frame.bottom, frame.top, 1);
  const bars = counts.map((n, i) =>
    svg("rect", { class: "mark", x: x.at(i * width) + 1, y: y.at(n), width: x.at(width) - frame.left - 2, height: frame.bottom - y.at(n) },
      svg("title", {}, `${show(i * width)} to ${show((i + 1) * width)}: ${n}`)));
  plot(name, `Number of tasks by mean ${key}`, y, String, bars, x.ticks.map((v) => xLabel(x.at(v), show(v))));
}

if (data.trend.length) plotTrend(data.trend);
for (const measure of measures) {
  const known = data.tasks.filter((t) => measure.key in t.current);
  const paired = known.filter((t) => t.baseline && measure.key in t.baseline);
  if (paired.length) plotAgainstBaseline(measure, paired);
  else if (known.length) plotSpread(measure, known);
}
