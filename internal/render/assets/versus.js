// A task's failing trial beside a passing one.

const partingLead = 90; // pixels of the steps before the parting that stay in view

// Where trials have scores, both can pass or both fail.
const isPlain = (pair) => pair.failing.o !== "passed" && pair.passing.o === "passed";
const sideWords = (pair) => (isPlain(pair) ? ["failing", "passing"] : ["worse", "better"]);

function versusButton(task) {
  return task.pair && html("button", { class: "versus", "data-task": task.id, "data-trial": "versus" }, `Compare ${sideWords(task.pair).join(" and ")}`);
}

// halves sets two contents side by side. Each says whose it is, for where they are stacked.
function halves(failing, passing) {
  const [worse, better] = sideWords(tasksById.get(state.open).pair);
  const half = (tone, whose, content) => html("div", { class: "half", "data-tone": tone }, html("small", { class: "whose" }, whose), content);
  return html("div", { class: "sides" }, half("failed", worse, failing), half("passed", better, passing));
}

const textOr = (text, absent) => (text ? html("pre", {}, text) : html("pre", { class: "absent" }, absent));

function transcript({ steps, first, parting, later }) {
  const omitted = (n, which) => n > 0 && html("p", { class: "soft" }, `${count(n, `${which} step`)} did not fit; evalgate show --task ID --versus has the comparison.`);
  const rows = steps.map((step, i) => {
    const node = fill(halves(textOr(step.f, "no such step"), textOr(step.p, "no such step")), { "data-step": first + i + 1 }, []);
    node.classList.add("step", step.same ? "same" : "differs");
    return first + i === parting ? html("div", { id: "parting" }, html("b", {}, `They part here, at step ${parting + 1}`), node) : node;
  });
  const note = parting < 0 ? "The transcripts do not part." : "Steps in grey are the same in both.";
  return html("section", {}, html("h3", {}, "Transcripts"), html("p", { class: "soft" }, note), omitted(first, "earlier"), rows, omitted(later, "later"));
}

function versusSheet(task) {
  const { failing, passing, steps, parting } = task.pair;
  const part = (name, key, show = (text) => text) => (failing.log[key] || passing.log[key]) && html("section", {},
    html("h3", {}, name), halves(textOr(show(failing.log[key]), "none"), textOr(show(passing.log[key]), "none")));
  const facts = (side) => [html("p", { class: "whose" }, side.name), trialFacts(side)];
  const [worse, better] = sideWords(task.pair);
  const answers = part("Answers", "answer");
  const diffs = part("Diffs", "diff", colored);
  const toParting = () => reveal(byId("parting"), partingLead);
  const link = (label, onclick) => Object.assign(html("button", {}, label), { onclick });
  return {
    title: `a ${worse} trial beside a ${better} one`,
    links: [
      link("Top", () => (byId("trial").scrollTop = 0)),
      answers && link("Answers", () => reveal(answers)),
      diffs && link("Diffs", () => reveal(diffs)),
      parting >= 0 && link("Where they part", toParting),
    ],
    sides: [{ name: `${worse}: ${failing.name}`, tone: "failed" }, { name: `${better}: ${passing.name}`, tone: "passed" }],
    body: [
      halves(facts(failing), facts(passing)), part("Verifier message", "message", colored), answers, diffs,
      steps.length ? transcript(task.pair) : html("p", { class: "soft" }, "Neither trial left a transcript."),
    ],
    opened: parting >= 0 ? toParting : undefined,
  };
}
