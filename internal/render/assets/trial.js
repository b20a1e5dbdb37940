// The dialog, which shows one trial, or a failing trial beside a passing one.

const openTrial = (task, trial, gesture) => go({ open: task.id, trial: String(trial) }, gesture);
const closeTrial = () => go({ open: "", trial: "" });
const position = (task) => task.trials.findIndex((trial) => String(trial.i) === state.trial);

function stepTrial(step) {
  const task = tasksById.get(state.open);
  const next = position(task) >= 0 && task.trials[position(task) + step];
  if (next) openTrial(task, next.i, "stepping");
}

// colored marks the lines of a text that holds a diff.
function colored(text) {
  if (!/^@@ /m.test(text ?? "")) return text;
  const classes = { "+": "added", "-": "removed", "@": "hunk" };
  return text.split(/(?<=\n)/).map((line) => html("span", { class: /^(\+\+\+|---) /.test(line) ? "soft" : (classes[line[0]] ?? "") }, line));
}

const trialFacts = (trial, file) => html("p", { class: "soft" },
  html("span", { class: "pill", "data-tone": kind(trial.o) }, scoredOutcome(trial)),
  ` ${trial.t} · cost ${trial.c} · edits ${trial.e}`, file && ` · ${file}`);

// attempt shows one agent's trial. It has a heading only beside another.
function attempt(task, trial, heading) {
  const log = trial.log ?? {};
  const part = (name, body) => body && html("section", {}, html("h3", {}, name), html("pre", {}, body));
  const note = trial.cut ? "This trial's log did not fit in the page; evalgate show has it."
    : log.partial ? "This page was made without the trial's diff and output."
    : !log.diff && !log.output && !log.answer && !log.tool_calls && "The trial left no diff and printed nothing.";
  return html("div", {}, heading && html("h3", { class: "side" }, heading), trialFacts(trial, task.file),
    part("Verifier message", colored(log.message)), part("Discarded edits", log.discarded),
    part("Answer", log.answer), part("Tool calls", log.tool_calls),
    part("Diff", colored(log.diff)), part("Output", log.output), part("Log", note));
}

// A sheet is what the dialog holds: a title, links and the names of its sides, which stay in view, and a body.
function trialSheet(task, trial) {
  const sides = trial.control ? [[trial, "The change"], [trial.control, "The control: the base's agent"]] : [[trial]];
  return {
    title: trialName(trial),
    links: [versusButton(task)],
    sides: trial.control ? sides.map(([side, name]) => ({ name, tone: kind(side.o) })) : [],
    body: [html("div", { class: "sides" }, sides.map(([side, name]) => attempt(task, side, name)))],
  };
}

// reveal scrolls a part of the dialog to just under its head, or as many pixels further down as lead says.
function reveal(node, lead = 0) {
  byId("trial").scrollTop += node.getBoundingClientRect().top - byId("trial-head").getBoundingClientRect().bottom - lead;
}

function drawDialog() {
  const dialog = byId("trial");
  const task = tasksById.get(state.open);
  const at = task ? position(task) : -1;
  const sheet = at >= 0 ? trialSheet(task, task.trials[at]) : task?.pair && state.trial === "versus" && versusSheet(task);
  if (!sheet) return dialog.close();
  const refill = (id, ...children) => byId(id).replaceChildren(...children.flat().filter(Boolean));
  refill("trial-title", html("span", {}, `${task.id},`), " ", html("span", {}, sheet.title));
  refill("trial-links", "The task:", statusPill(task.status), html("span", { class: "soft" }, gloss(task)), sheet.links);
  refill("trial-sides", sheet.sides.map(({ name, tone }) => html("h3", { class: "side", "data-tone": tone }, name)));
  refill("trial-body", sheet.body);
  byId("earlier").hidden = byId("later").hidden = at < 0;
  byId("earlier").ariaDisabled = at === 0;
  byId("later").ariaDisabled = at === task.trials.length - 1;
  if (!dialog.open) dialog.showModal();
  if (!dialog.contains(document.activeElement)) byId("close").focus();
  dialog.style.setProperty("--head", `${byId("trial-head").offsetHeight}px`);
  dialog.scrollTop = 0;
  sheet.opened?.();
}
