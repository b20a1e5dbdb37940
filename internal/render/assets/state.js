// What the reader has chosen. It lives in the address, so Back, reload and a copied link all restore it, and
// both the controls and the list are drawn from it alone.

const defaults = {
  q: "", status: "all", tag: "", sort: "worst first", page: "1",
  task: "", point: "", // the one task, or the point of a plot, that the list is narrowed to
  open: "", trial: "", // the task in the dialog, and its trial's number or "versus"
};
const unfiltered = { q: "", status: "all", tag: "", task: "", point: "", page: "1" };
const state = { ...defaults };

function readAddress() {
  const given = new URLSearchParams(location.hash.slice(1));
  for (const key in defaults) state[key] = given.get(key) ?? defaults[key];
  if (!statuses.has(state.status)) state.status = defaults.status;
  if (!orders.has(state.sort)) state.sort = defaults.sort;
  if (!tags.includes(state.tag)) state.tag = defaults.tag;
  draw();
}

// go changes the state. Changes in a row with the same gesture, such as typing, are one step for Back.
function go(changes, gesture = null) {
  if (Object.keys(changes).every((key) => state[key] === changes[key])) return;
  Object.assign(state, changes);
  draw();
  const address = "#" + new URLSearchParams(Object.entries(state).filter(([key, value]) => value !== defaults[key]));
  if (gesture && history.state === gesture) history.replaceState(gesture, "", address);
  else history.pushState(gesture, "", address);
}

const narrow = (changes, gesture) => go({ ...changes, page: "1" }, gesture);

function toTasks() {
  byId("tasks").focus({ preventScroll: true });
  byId("tasks").scrollIntoView();
}

// pick shows just the task or the point that it is given, whatever was chosen before.
function pick(choice) {
  go({ ...unfiltered, ...choice });
  toTasks();
}

let drawnList, drawnDialog;

// draw leaves alone the part that has not changed, and so keeps the focus and the scroll there.
function draw() {
  const list = JSON.stringify({ ...state, open: "", trial: "" });
  const dialog = JSON.stringify([state.open, state.trial]);
  if (list !== drawnList) drawList();
  if (dialog !== drawnDialog) drawDialog();
  drawnList = list;
  drawnDialog = dialog;
}
