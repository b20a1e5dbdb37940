// The list of tasks and the controls that narrow it.

const rowsPerPage = 50;
const cellsPerPage = 10000;
const orders = new Map([
  ["worst first", () => 0],
  ["name", (a, b) => (a.id < b.id ? -1 : 1)],
  ["pass rate", (a, b) => passRate(a.current) - passRate(b.current)],
  ["cost", (a, b) => (b.current.cost ?? 0) - (a.current.cost ?? 0)],
  ["latency", (a, b) => (b.current.latency ?? 0) - (a.current.latency ?? 0)],
]);
const meanScore = (side) => side.score ?? passRate(side);
if (data.tasks.some((t) => "score" in t.current)) orders.set("score", (a, b) => meanScore(a.current) - meanScore(b.current));
const tags = [...new Set(data.tasks.flatMap((t) => t.tags ?? []))].filter(Boolean).sort();

// Accents, and the vowel points of Hebrew and Arabic. Other scripts' marks make different letters, and stay.
const accents = /[\u0300-\u036f\u0591-\u05bd\u05c1\u05c2\u064b-\u065f]/g;
// Letters that Unicode does not take apart.
const plainLetters = { ß: "ss", æ: "ae", œ: "oe", ø: "o", ł: "l", đ: "d", ħ: "h", ı: "i", ς: "σ" };
const unplain = new RegExp(`[${Object.keys(plainLetters).join("")}]`, "g");
const fold = (text) => text.normalize("NFKD").toLowerCase().replace(accents, "").replace(unplain, (c) => plainLetters[c]).normalize();

function searchText(task) {
  task.text ??= fold([task.id, task.tags, task.trials.map((trial) => trial.log?.message)].flat().join("\n"));
  return task.text;
}

// found returns the tasks that the search and the picked task or point leave.
function found() {
  const words = fold(state.q).split(/\s+/).filter(Boolean);
  const isPicked = (t) => (!state.task || t.id === state.task) && (!state.point || pointTasks.get(state.point)?.has(t));
  return data.tasks.filter((t) => isPicked(t) && words.every((word) => searchText(t).includes(word)));
}

const hasStatus = (status) => (task) => status === "all" || task.status === status;
const hasTag = (task) => !state.tag || task.tags?.includes(state.tag);

// drawControls gives each choice the number of tasks that it would list.
function drawControls(tasks) {
  if (byId("search").value !== state.q) byId("search").value = state.q;
  byId("sort").value = state.sort;
  const tagged = tasks.filter(hasTag);
  for (const button of byId("filters").children) {
    const n = tagged.filter(hasStatus(button.value)).length;
    button.textContent = `${button.value} ${n}`;
    button.ariaPressed = button.value === state.status;
    button.ariaDisabled = n === 0 && button.value !== state.status && button.value !== "all";
  }
  const byTag = Map.groupBy(tasks.filter(hasStatus(state.status)).flatMap((t) => [...new Set(t.tags)]), (tag) => tag);
  for (const option of byId("tag").options) {
    if (option.value) option.textContent = `${option.value} (${byTag.get(option.value)?.length ?? 0})`;
  }
  byId("tag").value = state.tag;
  byId("picked").hidden = !state.task && !state.point;
  byId("picked").firstChild.textContent = state.task ? `Only the task ${state.task}` : "Only the tasks at one mark of a plot";
}

function paginate(tasks) {
  const pages = [[]];
  let cells = 0;
  for (const task of tasks) {
    if (pages.at(-1).length === rowsPerPage || cells > cellsPerPage) {
      pages.push([]);
      cells = 0;
    }
    pages.at(-1).push(task);
    cells += task.trials.length;
  }
  return pages;
}

function drawList() {
  const candidates = found();
  drawControls(candidates);
  const tasks = candidates.filter(hasTag).filter(hasStatus(state.status)).sort(orders.get(state.sort));
  const pages = paginate(tasks);
  const n = Math.min(Math.max(parseInt(state.page) || 1, 1), pages.length);
  const shown = pages[n - 1];
  byId("rows").replaceChildren(...shown.map(row));
  const before = pages.slice(0, n - 1).flat().length;
  byId("count").textContent = shown.length ? `${before + 1}–${before + shown.length} of ${tasks.length}` : "No task matches.";
  byId("clear").hidden = shown.length > 0;
  for (const [id, to] of [["previous", n - 1], ["next", n + 1]]) {
    byId(id).hidden = pages.length === 1;
    byId(id).ariaDisabled = !pages[to - 1];
    byId(id).onclick = () => {
      if (!pages[to - 1]) return;
      go({ page: String(to) });
      byId("tasks").scrollIntoView();
    };
  }
}

// follow goes where a finding's or a comparison's button points.
function follow(event) {
  const link = event.target.closest("[data-task]")?.dataset;
  const task = link && tasksById.get(link.task);
  if (!task) return;
  if (link.trial === "versus" || task.trials.some((trial) => String(trial.i) === link.trial)) openTrial(task, link.trial);
  else pick({ task: task.id });
}

function addControls() {
  for (const status of ["all", ...statuses.keys()]) {
    const button = html("button", { value: status, "data-tone": status, title: statuses.get(status)?.meaning ?? "Every status." });
    button.onclick = () => button.ariaDisabled !== "true" && narrow({ status });
    byId("filters").append(button);
  }
  fill(byId("sort"), {}, [...orders.keys()].map((name) => html("option", {}, name)));
  fill(byId("tag"), {}, [html("option", { value: "" }, "any"), tags.map((value) => html("option", { value }))]);
  byId("tag").parentNode.hidden = !tags.length;
  byId("cut").hidden = !data.cut;
  byId("cut").textContent = `Trials whose logs did not fit in this page, and are not searched: ${data.cut}. Failures were kept first; evalgate show has them all.`;
}

function listen() {
  byId("search").oninput = () => narrow({ q: byId("search").value }, "typing");
  byId("sort").onchange = () => narrow({ sort: byId("sort").value });
  byId("tag").onchange = () => narrow({ tag: byId("tag").value });
  byId("clear").onclick = byId("unpick").onclick = () => pick({});
  byId("skip").onclick = (event) => {
    event.preventDefault(); // its address would replace the reader's choices
    toTasks();
  };
  byId("earlier").onclick = () => stepTrial(-1);
  byId("later").onclick = () => stepTrial(1);
  byId("close").onclick = byId("trial").oncancel = closeTrial;
  byId("trial").onclose = () => byId("trial").open || closeTrial();
  byId("rows").onkeydown = moveInGrid;
  window.onpopstate = readAddress;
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
  drawHead();
  addControls();
  listen();
  readAddress();
}
