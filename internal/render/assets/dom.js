"use strict";
// Text reaches the page only as text nodes and attribute values, never as markup.

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  for (const child of children.flat()) if (child) node.append(child);
  return node;
}
const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) => fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const figure = (v) => String(Number(v.toPrecision(3)));
const percent = (v) => `${figure(100 * v)}%`;
const duration = (ms) => (ms < 1000 ? `${figure(ms)}ms` : `${figure(ms / 1000)}s`);
const estimate = (rate, { low, high }) => `${percent(rate)}, 95% interval ${percent(low)} to ${percent(high)}`;
const measures = [
  { key: "cost", name: "Cost", show: figure },
  { key: "latency", name: "Latency", show: duration },
];

const count = (n, noun) => `${n} ${noun}${n === 1 ? "" : "s"}`;
const kind = (outcome) => outcome.match(/^\w+/)[0];
const scoredOutcome = (trial) => trial.o + (trial.s ? `, score ${trial.s}` : "");
const trialName = (trial) => `trial ${trial.i}` + (trial.r ? " (a rerun)" : "");

const tasksById = new Map(data.tasks.map((task) => [task.id, task]));
const statuses = new Map(data.statuses.map((status) => [status.name, status]));
const statusPill = (name) => html("span", { class: "pill", "data-tone": name, title: statuses.get(name).meaning }, name);

// gloss says in a few words what a task's status means.
const gloss = (task) => statuses.get(task.status).brief + (task.otherwise ? `; otherwise ${task.otherwise}` : "");

// rove moves the focus within a group that is one stop for Tab. moves has a target, or nothing, for each key.
function rove(event, moves) {
  if (!(event.key in moves) || event.altKey || event.metaKey) return;
  event.preventDefault();
  const target = moves[event.key] ?? event.target;
  target.parentNode.querySelector('[tabindex="0"]').tabIndex = -1;
  target.tabIndex = 0;
  target.focus();
}

function setUpTheme() {
  const button = byId("theme");
  const other = () => {
    const chosen = document.documentElement.dataset.theme;
    return (chosen ? chosen === "dark" : system.matches) ? "light" : "dark";
  };
  const label = () => (button.textContent = `Use ${other()} theme`);
  const system = matchMedia("(prefers-color-scheme: dark)");
  system.onchange = label;
  button.onclick = () => {
    document.documentElement.dataset.theme = other();
    label();
  };
  label();
  button.hidden = false;
}

setUpTheme();
