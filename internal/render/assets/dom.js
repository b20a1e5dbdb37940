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
