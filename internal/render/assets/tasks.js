// The table of tasks, its grid of trials and the dialog that shows one trial.

const rowsPerPage = 50;
const cellsPerPage = 10000;
const glyphs = { passed: "✓", failed: "✕", timed: "T", erred: "!" };
const kind = (outcome) => outcome.match(/^\w+/)[0];
const passRate = (side) => (side?.trials ? side.passes / side.trials : 0);
const orders = {
  "worst first": () => 0,
  name: (a, b) => (a.id < b.id ? -1 : 1),
  "pass rate": (a, b) => passRate(a.current) - passRate(b.current),
  cost: (a, b) => (b.current.cost ?? 0) - (a.current.cost ?? 0),
  latency: (a, b) => (b.current.latency ?? 0) - (a.current.latency ?? 0),
};
const meanScore = (side) => side.score ?? passRate(side);
if (data.tasks.some((t) => "score" in t.current)) orders.score = (a, b) => meanScore(a.current) - meanScore(b.current);
const scoredOutcome = (trial) => trial.o + (trial.s ? `, score ${trial.s}` : "");
const columns = measures.filter((m) => data.tasks.some((t) => m.key in t.current));
const controlled = data.tasks.some((t) => t.control);
const state = { status: "all", page: 0, pages: [], task: null, position: 0 };

function intervals(task) {
  const x = (rate) => 6 + 168 * rate;
  const sides = [["baseline", task.baseline, 8], ["current", task.current, task.baseline ? 20 : 14]].filter(([, side]) => side?.trials);
  const label = sides.map(([name, side]) => `${name} ${estimate(passRate(side), side)}`).join("\n");
  return svg("svg", { width: 180, height: 28, role: "img" },
    svg("title", {}, label || "no judged trials"),
    [0, 0.5, 1].map((v) => svg("line", { class: "rule", x1: x(v), x2: x(v), y1: 0, y2: 28 })),
    sides.map(([name, side, y]) =>
      svg("g", { "data-tone": name === "baseline" ? name : task.status },
        svg("line", { class: "span", x1: x(side.low), x2: x(side.high), y1: y, y2: y }),
        svg("circle", { class: name === "baseline" ? "hollow" : "mark", cx: x(passRate(side)), cy: y, r: 3.5 }))));
}

// A grid is one stop for Tab; the arrow keys move within it and between grids.
function grid(task) {
  const cells = task.trials.map((trial, i) => {
    const label = `trial ${trial.i}: ${scoredOutcome(trial)}` + (trial.control ? `; the control ${scoredOutcome(trial.control)}` : "");
    const cell = html("button", { class: "cell", "data-tone": kind(trial.o), tabindex: i ? -1 : 0, title: label, "aria-label": label }, glyphs[kind(trial.o)]);
    if (trial.control) cell.dataset.control = kind(trial.control.o);
    cell.onclick = () => openTrial(task, i);
    return cell;
  });
  return html("div", { class: "grid", role: "toolbar", "aria-label": `Trials of ${task.id}` }, cells);
}

function moveInGrid(event) {
  const cell = event.target;
  if (!cell.matches(".cell") || event.altKey || event.metaKey) return;
  const grids = [...byId("rows").querySelectorAll(".grid:not(:empty)")];
  const across = (step) => {
    const cells = grids[grids.indexOf(cell.parentNode) + step]?.children;
    return cells?.[Math.min([...cell.parentNode.children].indexOf(cell), cells.length - 1)];
  };
  const moves = {
    ArrowLeft: cell.previousSibling, ArrowRight: cell.nextSibling, ArrowUp: across(-1), ArrowDown: across(1),
    Home: cell.parentNode.firstChild, End: cell.parentNode.lastChild,
  };
  if (!(event.key in moves)) return;
  event.preventDefault();
  const target = moves[event.key] ?? cell;
  target.parentNode.querySelector('[tabindex="0"]').tabIndex = -1;
  target.tabIndex = 0;
  target.focus();
}

function row(task) {
  const tally = (side) => html("td", { class: "number" }, side ? `${side.passes}/${side.trials}` : "–",
    side && "score" in side && html("small", {}, `score ${side.score.toFixed(3)}`));
  const mean = ({ key, show }) => html("td", { class: "number" },
    key in task.current ? show(task.current[key]) : "–",
    task.baseline && key in task.baseline && html("small", {}, `was ${show(task.baseline[key])}`));
  return html("tr", {},
    html("th", { scope: "row", title: task.file ?? "" }, html("span", {}, task.id),
      task.tags && html("small", {}, task.tags.join(", ")),
      task.quarantine && html("small", {}, `quarantined: ${task.quarantine}`)),
    html("td", {}, html("span", { class: "pill", "data-tone": task.status }, task.status)),
    data.compared && tally(task.baseline), tally(task.current), controlled && tally(task.control),
    html("td", {}, intervals(task)),
    html("td", {}, grid(task), task.undrawn && html("small", {}, `and ${task.undrawn} not drawn`)),
    columns.map(mean));
}

function searchText(task) {
  task.text ??= [task.id, task.tags, task.trials.map((trial) => trial.log?.message)].flat().join("\n").toLowerCase();
  return task.text;
}

function filter() {
  const words = byId("search").value.toLowerCase().split(/\s+/).filter(Boolean);
  const tasks = data.tasks
    .filter((t) => (state.status === "all" || t.status === state.status) && words.every((word) => searchText(t).includes(word)))
    .sort(orders[byId("sort").value]);
  state.pages = [[]];
  let cells = 0;
  for (const task of tasks) {
    if (state.pages.at(-1).length === rowsPerPage || cells > cellsPerPage) {
      state.pages.push([]);
      cells = 0;
    }
    state.pages.at(-1).push(task);
    cells += task.trials.length;
  }
  for (const button of byId("filters").children) button.ariaPressed = button.value === state.status;
  showPage(0);
}

function showPage(n) {
  const tasks = state.pages[n];
  if (!tasks) return;
  state.page = n;
  byId("rows").replaceChildren(...tasks.map(row));
  const before = state.pages.slice(0, n).flat().length;
  byId("count").textContent = tasks.length ? `${before + 1}–${before + tasks.length} of ${state.pages.flat().length}` : "No task matches.";
  for (const [id, step] of [["previous", -1], ["next", 1]]) {
    byId(id).hidden = state.pages.length === 1;
    byId(id).ariaDisabled = !state.pages[n + step];
  }
}

// colored marks the lines of a text that holds a diff.
function colored(text) {
  if (!/^@@ /m.test(text ?? "")) return text;
  const classes = { "+": "added", "-": "removed", "@": "hunk" };
  return text.split(/(?<=\n)/).map((line) => html("span", { class: /^(\+\+\+|---) /.test(line) ? "soft" : (classes[line[0]] ?? "") }, line));
}

// attempt shows one agent's trial. It has a heading only beside another.
function attempt(task, trial, heading) {
  const log = trial.log ?? {};
  const part = (name, body) => body && html("section", {}, html("h3", {}, name), html("pre", {}, body));
  const note = trial.cut ? "This trial's log did not fit in the page; evalgate show has it."
    : log.partial ? "This page was made without the trial's diff and output."
    : !log.diff && !log.output && !log.answer && !log.tool_calls && "The trial left no diff and printed nothing.";
  return html("div", {}, heading && html("h3", { class: "side" }, heading),
    html("p", { class: "soft" }, html("span", { class: "pill", "data-tone": kind(trial.o) }, scoredOutcome(trial)),
      ` ${trial.t} · cost ${trial.c} · edits ${trial.e}`, task.file && ` · ${task.file}`),
    part("Verifier message", colored(log.message)), part("Discarded edits", log.discarded),
    part("Answer", log.answer), part("Tool calls", log.tool_calls),
    part("Diff", colored(log.diff)), part("Output", log.output), part("Log", note));
}

function openTrial(task, position) {
  const trial = task.trials[position];
  if (!trial) return;
  Object.assign(state, { task, position });
  const sides = trial.control
    ? [attempt(task, trial, "The change"), attempt(task, trial.control, "The control: the base's agent")]
    : [attempt(task, trial)];
  byId("trial-title").textContent = `${task.id}, trial ${trial.i}`;
  byId("trial-body").replaceChildren(...sides);
  byId("earlier").ariaDisabled = position === 0;
  byId("later").ariaDisabled = position === task.trials.length - 1;
  if (!byId("trial").open) byId("trial").showModal();
}

// follow goes where a finding or a mark of a plot points.
function follow(event) {
  const link = event.target.closest("[data-task]")?.dataset;
  const task = link && data.tasks.find((t) => t.id === link.task);
  if (!task) return;
  const position = task.trials.findIndex((trial) => String(trial.i) === link.trial);
  if (position >= 0) return openTrial(task, position);
  byId("search").value = task.id;
  state.status = "all";
  filter();
  byId("tasks").focus();
}

function drawControls() {
  const counts = new Map([["all", data.tasks.length]]);
  for (const { status } of data.tasks) counts.set(status, (counts.get(status) ?? 0) + 1);
  for (const [status, n] of counts) {
    const button = html("button", { value: status, "data-tone": status }, `${status} ${n}`);
    button.onclick = () => {
      state.status = status;
      filter();
    };
    byId("filters").append(button);
  }
  byId("sort").append(...Object.keys(orders).map((name) => html("option", {}, name)));
  const heading = (name, style = "") => html("th", { scope: "col", class: style }, name);
  byId("head").append(html("tr", {}, heading("Task"), heading("Status"),
    data.compared && heading("Baseline", "number"), heading(data.compared ? "Current" : "Passed", "number"),
    controlled && heading("Control", "number"),
    html("th", { scope: "col" }, "Pass rate, 0 to 100%", html("small", {}, data.compared ? "○ baseline ● current, 95% intervals" : "with its 95% interval")),
    heading("Trials"), columns.map((m) => heading(`Mean ${m.key}`, "number"))));
  for (const outcome of ["passed", "failed", "timed out", "erred"]) {
    byId("legend").append(html("span", { class: "cell", "data-tone": kind(outcome) }, glyphs[kind(outcome)]), outcome);
  }
  if (controlled) {
    byId("legend").append(html("span", { class: "cell", "data-tone": "failed", "data-control": "passed" }, glyphs.failed),
      "the bar is the control's outcome");
  }
  byId("cut").hidden = !data.cut;
  byId("cut").textContent = `Trials whose logs did not fit in this page, and are not searched: ${data.cut}. Failures were kept first; evalgate show has them all.`;
}

function listen() {
  const stepTrial = (step) => openTrial(state.task, state.position + step);
  const stepPage = (step) => {
    showPage(state.page + step);
    byId("tasks").scrollIntoView();
  };
  byId("search").oninput = byId("sort").onchange = filter;
  byId("previous").onclick = () => stepPage(-1);
  byId("next").onclick = () => stepPage(1);
  byId("earlier").onclick = () => stepTrial(-1);
  byId("later").onclick = () => stepTrial(1);
  byId("close").onclick = () => byId("trial").close();
  byId("rows").onkeydown = moveInGrid;
  document.onclick = follow;
  document.onkeydown = (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (byId("trial").open) {
      const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
      if (step) stepTrial(step);
    } else if (event.key === "/" && event.target !== byId("search")) {
      event.preventDefault();
      byId("search").focus();
    }
  };
}

for (const pre of document.querySelectorAll(".findings pre")) pre.replaceChildren(html("span", {}, colored(pre.textContent)));
if (data.tasks.length) {
  drawControls();
  listen();
  filter();
}
