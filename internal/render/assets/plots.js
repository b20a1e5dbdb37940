// The trend over baseline versions, and the plots of cost and latency.

const frame = { width: 360, height: 220, left: 62, right: 340, top: 10, bottom: 180 };
const widestLinear = 10; // the ratio of largest to least beyond which a scale is logarithmic
const histogramBars = 20;

// The tasks at each point or bar of a plot, by its name in the address.
const pointTasks = new Map();

// A scale has ticks, and a share: how far along it a value is, from 0 to 1.

// linearScale covers low..high, widened to round numbers.
function linearScale(low, high, leastStep = 0) {
  const rough = Math.max((high - low || 1) / 4, leastStep);
  const unit = 10 ** Math.floor(Math.log10(rough));
  const step = unit * [1, 2, 5, 10].find((m) => m * unit >= rough);
  const first = Math.floor(low / step);
  const steps = Math.max(Math.ceil(high / step - 1e-9) - first, 1);
  const ticks = Array.from({ length: steps + 1 }, (_, i) => (first + i) * step);
  return { ticks, share: (v) => (v - ticks[0]) / (steps * step), note: "" };
}

// logScale covers least..most, widened to 1 or 3 times a power of ten. Zero, if it occurs, has a place before them.
function logScale(least, most, hasZero) {
  const round = (n) => 10 ** Math.floor(n / 2) * (n % 2 ? 3 : 1);
  let first = 2 * Math.floor(Math.log10(least));
  if (round(first + 1) <= least) first++;
  let last = first;
  while (round(last) < most) last++;
  const every = last - first <= 5 ? 1 : 2 * Math.ceil((last - first) / 10);
  const ticks = hasZero ? [0] : [];
  for (let n = first; n <= last; n++) if (n % every === 0) ticks.push(round(n));
  const start = hasZero ? 0.15 : 0;
  const share = (v) => (v > 0 ? start + ((1 - start) * Math.log(v / round(first))) / Math.log(round(last) / round(first)) : 0);
  return { ticks, share, note: " Logarithmic scale." };
}

// scaleFor returns a scale on which one large value does not crowd the others together.
function scaleFor(values) {
  const positive = values.filter((v) => v > 0).sort((a, b) => a - b);
  const most = positive.at(-1) ?? 0;
  return most > widestLinear * positive[0] ? logScale(positive[0], most, positive.length < values.length) : linearScale(0, most);
}

const across = (share) => frame.left + share * (frame.right - frame.left);
const up = (share) => frame.bottom - share * (frame.bottom - frame.top);
const xLabel = (x, label) => svg("text", { x, y: frame.bottom + 17, "text-anchor": "middle" }, label);
const xTicks = (scale, show) => scale.ticks.map((v) => xLabel(across(scale.share(v)), show(v)));

// Shapes tell statuses apart where colours do not.
const shapes = { down: "m-5-4h10l-5 9z", up: "m-5 4h10l-5-9z", square: "m-4-4h8v8h-8z", diamond: "m0-5l5 5l-5 5l-5-5z", disc: "m-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0z" };
const statusShapes = { regressed: "down", suspect: "diamond", lower: "down", improved: "up", higher: "up", stale: "square", unguarded: "square", inconclusive: "square" };
const statusMark = (status, x, y) => svg("path", { class: "point", "data-tone": status, d: `M${x} ${y}${shapes[statusShapes[status] ?? "disc"]}` });
const keyEntry = (mark, label) => html("span", {}, svg("svg", { width: 14, height: 14, "aria-hidden": true }, mark), label);

// point makes a mark readable, and a link if there are tasks behind it.
function point(mark, label, name, tasks) {
  fill(mark, { role: tasks ? "link" : "img", tabindex: -1, "aria-label": label }, [svg("title", {}, label)]);
  if (tasks) {
    pointTasks.set(name, new Set(tasks));
    mark.onclick = () => pick(tasks.length === 1 ? { task: tasks[0].id } : { point: name });
  }
  return mark;
}

// pointGroup is one stop for Tab. The first point is drawn last, so that nothing covers it.
function pointGroup(points, readout) {
  const group = svg("g", { class: "points" }, points.toReversed());
  points[0].tabIndex = 0;
  for (const mark of points) mark.onfocus = mark.onpointerenter = () => (readout.textContent = mark.ariaLabel);
  group.onkeydown = (event) => {
    const { previousSibling: next, nextSibling: previous } = event.target;
    if (event.key === "Enter") event.target.onclick?.();
    rove(event, { ArrowRight: next, ArrowDown: next, ArrowLeft: previous, ArrowUp: previous, Home: points[0], End: points.at(-1) });
  };
  return group;
}

function plot({ title, caption, xName, yName, y, show, backdrop, points, key }) {
  const rules = y.ticks.flatMap((v) => [
    svg("line", { class: "rule", x1: frame.left, x2: frame.right, y1: up(y.share(v)), y2: up(y.share(v)) }),
    svg("text", { x: frame.left - 7, y: up(y.share(v)) + 4, "text-anchor": "end" }, show(v)),
  ]);
  const names = [
    svg("text", { x: across(0.5), y: frame.height - 5, "text-anchor": "middle" }, xName),
    svg("text", { transform: `translate(10 ${up(0.5)}) rotate(-90)`, "text-anchor": "middle" }, yName),
  ];
  const readout = html("p", { class: "readout soft" }, "Point at a mark, or Tab to one and use the arrow keys.");
  const picture = svg("svg", { viewBox: `0 0 ${frame.width} ${frame.height}`, role: "group", "aria-label": `${title}: ${caption}` },
    rules, names, backdrop, pointGroup(points, readout));
  byId("plots").append(html("figure", { class: "card" },
    html("figcaption", {}, html("h2", {}, title), html("small", {}, caption)), picture, html("div", { class: "key" }, key), readout));
}

function plotTrend(versions) {
  const y = linearScale(Math.min(...versions.map((p) => p.low)), Math.max(...versions.map((p) => p.high)));
  const x = (i) => across((i + 0.5) / versions.length);
  const height = (rate) => up(y.share(rate));
  const tone = (current) => (current ? byId("verdict").dataset.tone : "baseline");
  const dot = (current, cx, cy) => svg("circle", { class: current ? "mark" : "hollow", "data-tone": tone(current), cx, cy, r: 4 });
  const points = versions.map((p, i) => {
    const span = svg("line", { class: "span", x1: x(i), x2: x(i), y1: height(p.low), y2: height(p.high) });
    return point(svg("g", { "data-tone": tone(p.current) }, span, dot(p.current, x(i), height(p.rate))), `${p.label}: ${estimate(p.rate, p)}; ${p.note}`);
  });
  const every = Math.ceil(versions.length / 6);
  const labels = versions.map((p, i) => (versions.length - 1 - i) % every === 0 && xLabel(x(i), p.label));
  const line = svg("polyline", { class: "guide", points: versions.map((p, i) => `${x(i)},${height(p.rate)}`).join(" ") });
  plot({
    title: "Trend", caption: "pass@1 with 95% intervals. The tasks can differ.",
    xName: "version", yName: "pass@1", y, show: percent, backdrop: [line, ...labels], points,
    key: [keyEntry(dot(false, 7, 7), "a baseline"), versions.at(-1).current && keyEntry(dot(true, 7, 7), "this run")],
  });
}

// Tasks that fall on one spot share a mark, which is that of the worst.
function plotAgainstBaseline({ key, name, show }, tasks) {
  const scale = scaleFor(tasks.flatMap((t) => [t.baseline[key], t.current[key]]));
  const place = (t) => [across(scale.share(t.baseline[key])), up(scale.share(t.current[key]))];
  const spots = Map.groupBy(tasks, (t) => [key, ...place(t).map((v) => Math.round(v / 3))].join("-"));
  const points = [...spots].map(([spot, here]) => {
    const [worst] = here;
    const label = `${worst.id} (${worst.status}): ${show(worst.baseline[key])} to ${show(worst.current[key])}`;
    const others = here.length > 1 ? `, and ${count(here.length - 1, "more task")} here` : "";
    return point(statusMark(worst.status, ...place(worst)), label + others, spot, here);
  });
  const same = (x1, y1, x2, y2) => svg("line", { class: "guide", x1, y1, x2, y2 });
  const shown = [...new Set(tasks.map((t) => t.status))];
  plot({
    title: name, caption: "Each task's mean a trial, reruns included." + scale.note,
    xName: "baseline", yName: "this run", y: scale, show, points,
    backdrop: [same(frame.left, frame.bottom, frame.right, frame.top), ...xTicks(scale, show)],
    key: [
      ...shown.map((status) => keyEntry(statusMark(status, 7, 7), `${status}: ${statuses.get(status).brief}`)),
      keyEntry(same(1, 13, 13, 1), "no change; above is a rise"),
    ],
  });
}

function plotSpread({ key, name, show }, tasks) {
  const x = scaleFor(tasks.map((t) => t.current[key]));
  const rising = tasks.toSorted((a, b) => a.current[key] - b.current[key]);
  const bars = Map.groupBy(rising, (t) => Math.min(Math.floor(x.share(t.current[key]) * histogramBars), histogramBars - 1));
  const y = linearScale(0, Math.max(...[...bars.values()].map((here) => here.length)), 1);
  const width = across(1 / histogramBars) - frame.left - 2;
  const points = [...bars].map(([i, here]) => {
    const top = Math.min(up(y.share(here.length)), frame.bottom - 4);
    const bar = svg("rect", { class: "mark", x: across(i / histogramBars) + 1, y: top, width, height: frame.bottom - top });
    const range = [...new Set([here[0], here.at(-1)].map((t) => show(t.current[key])))].join(" to ");
    return point(bar, `${here.length === 1 ? here[0].id : count(here.length, "task")}: ${range}`, `${key}-${i}`, here);
  });
  plot({
    title: name, caption: "Each task's mean a trial, reruns included." + x.note,
    xName: `mean ${key}`, yName: "tasks", y, show: String, backdrop: xTicks(x, show), points,
    key: keyEntry(svg("rect", { class: "mark", x: 3, y: 1, width: 8, height: 12 }), "the number of tasks with such a mean"),
  });
}

if (data.trend.length) plotTrend(data.trend);
for (const measure of measures) {
  const known = data.tasks.filter((t) => measure.key in t.current);
  const paired = known.filter((t) => t.baseline && measure.key in t.baseline);
  if (paired.length) plotAgainstBaseline(measure, paired);
  else if (known.length) plotSpread(measure, known);
}
