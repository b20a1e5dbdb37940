// A task's row in the table, with its grid of trials.

const glyphs = { passed: "✓", failed: "✕", timed: "T", erred: "!" };
const passRate = (side) => (side?.trials ? side.passes / side.trials : 0);
const columns = measures.filter((m) => data.tasks.some((t) => m.key in t.current));
const tallies = [
  data.compared && { key: "baseline", name: "Baseline" },
  { key: "current", name: data.compared ? "Current" : "Passed" },
  data.tasks.some((t) => t.control) && { key: "control", name: "Control" },
].filter(Boolean);

function intervals(task) {
  const x = (rate) => 6 + 128 * rate;
  const sides = [["baseline", task.baseline, 8], ["current", task.current, task.baseline ? 20 : 14]].filter(([, side]) => side?.trials);
  const label = sides.map(([name, side]) => `${name} ${estimate(passRate(side), side)}`).join("\n");
  return svg("svg", { width: 140, height: 28, role: "img" },
    svg("title", {}, label || "no judged trials"),
    [0, 0.5, 1].map((v) => svg("line", { class: "rule", x1: x(v), x2: x(v), y1: 0, y2: 28 })),
    sides.map(([name, side, y]) =>
      svg("g", { "data-tone": name === "baseline" ? name : task.status },
        svg("line", { class: "span", x1: x(side.low), x2: x(side.high), y1: y, y2: y }),
        svg("circle", { class: name === "baseline" ? "hollow" : "mark", cx: x(passRate(side)), cy: y, r: 3.5 }))));
}

function cell(tag, trial, attributes = {}) {
  const node = html(tag, { class: "cell", "data-tone": kind(trial.o), ...attributes }, glyphs[kind(trial.o)]);
  node.toggleAttribute("data-rerun", Boolean(trial.r));
  if (trial.control) fill(node, { "data-control": kind(trial.control.o), "data-glyph": glyphs[kind(trial.control.o)] }, []);
  return node;
}

// A grid is one stop for Tab; the arrow keys move within it and between grids.
function grid(task) {
  const cells = task.trials.map((trial, i) => {
    const label = `${trialName(trial)}: ${scoredOutcome(trial)}` + (trial.control ? `; the control ${scoredOutcome(trial.control)}` : "");
    const button = cell("button", trial, { tabindex: i ? -1 : 0, title: label, "aria-label": label });
    button.onclick = () => openTrial(task, trial.i);
    return button;
  });
  return html("div", { class: "grid", role: "toolbar", "aria-label": `Trials of ${task.id}` }, cells);
}

function moveInGrid(event) {
  const from = event.target;
  if (!from.matches(".cell")) return;
  const grids = [...byId("rows").querySelectorAll(".grid:not(:empty)")];
  const inRow = (step) => {
    const cells = grids[grids.indexOf(from.parentNode) + step]?.children;
    return cells?.[Math.min([...from.parentNode.children].indexOf(from), cells.length - 1)];
  };
  rove(event, {
    ArrowLeft: from.previousSibling, ArrowRight: from.nextSibling, ArrowUp: inRow(-1), ArrowDown: inRow(1),
    Home: from.parentNode.firstChild, End: from.parentNode.lastChild,
  });
}

// tagButton is a short cut for a pointer. The keyboard has the list of tags.
function tagButton(tag) {
  const button = html("button", { class: "tag", tabindex: -1, title: "Show the tasks with this tag" }, tag);
  button.onclick = () => pick({ tag });
  return button;
}

function row(task) {
  const tally = ({ key, name }) => {
    const side = task[key];
    return html("td", { class: side ? "number" : "number nothing", "data-label": name }, side ? `${side.passes}/${side.trials}` : "–",
      side && "score" in side && html("small", {}, `score ${side.score.toFixed(3)}`));
  };
  const mean = ({ key, show }) => {
    const other = (side, name) => side && key in side && html("small", {}, `${name} ${show(side[key])}`);
    return html("td", { class: "number mean", "data-label": `Mean ${key}` }, key in task.current ? show(task.current[key]) : "–",
      task.reruns && html("small", {}, `with ${count(task.reruns, "rerun")}`), other(task.baseline, "was"), other(task.control, "control"));
  };
  return html("tr", {},
    html("th", { scope: "row", title: task.file ?? "" }, html("span", {}, task.id),
      task.tags && html("small", {}, task.tags.map(tagButton)),
      task.quarantine && html("small", {}, `quarantined: ${task.quarantine}`)),
    html("td", { class: "standing" }, statusPill(task.status), html("small", {}, gloss(task))),
    tallies.map(tally),
    html("td", { class: "interval", "data-label": "Pass rate, 0 to 100%" }, intervals(task)),
    html("td", { class: "trials" }, grid(task), task.undrawn && html("small", {}, `and ${task.undrawn} not drawn`), versusButton(task)),
    columns.map(mean));
}

function drawHead() {
  const heading = (name, style = "") => html("th", { scope: "col", class: style }, name);
  byId("head").append(html("tr", {}, heading("Task"), heading("Status"), tallies.map((t) => heading(t.name, "number")),
    heading("Pass rate, 0 to 100%"), heading("Trials"), columns.map((m) => heading(`Mean ${m.key}`, "number"))));
  const entry = (trial, label) => html("span", {}, cell("span", trial), label);
  fill(byId("legend"), {}, [
    ["passed", "failed", "timed out", "erred"].map((o) => entry({ o }, o)),
    data.tasks.some((t) => t.reruns) && entry({ o: "failed", r: true }, "round: a rerun, added to settle a doubt"),
    data.tasks.some((t) => t.trials.some((trial) => trial.control)) && entry({ o: "failed", control: { o: "passed" } }, "below: the control (the base's agent)"),
    html("span", {}, data.compared ? "Pass rate: ○ baseline ● current, with 95% intervals" : "Pass rates have 95% intervals"),
  ]);
}
