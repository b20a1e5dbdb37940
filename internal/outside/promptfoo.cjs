// A promptfoo extension that marks each test with a digest of what it asks, and drops those that are not wanted.
// The importer takes the digest, and the id of a wanted test, from the mark.
const crypto = require("node:crypto");
const fs = require("node:fs");

const wanted = require("./wanted.json"); // ids by digest, or null for all
const self = `file://${__filename}:beforeAll`;
const fileScheme = "file://";

// A key that is rotated does not make another test.
const secrets = new Set(
  Object.entries(process.env)
    .filter(([name, value]) => /KEY|TOKEN|SECRET|PASSWORD/.test(name) && value.length >= 8)
    .map(([, value]) => value),
);

// asked leaves out an assertion's grader, which varies with the machine.
function asked(assertion) {
  const { type, value, threshold, weight, transform, assert } = assertion;
  return [type, value, threshold, weight, transform, assert?.map(asked)];
}

// content says what a test asks, in the same words in every checkout.
function content(test, defaults, base) {
  const description = /^Row #\d+$/.test(test.description) ? "" : test.description;
  const vars = Object.keys(test.vars).sort().map((name) => [name, test.vars[name]]);
  const inherited = test.options.disableDefaultAsserts ? [] : (defaults.assert ?? []);
  const assertions = [...inherited, ...test.assert].map(asked);
  return JSON.stringify([description ?? "", vars, assertions, test.threshold], (_, value) => {
    if (typeof value === "function") return String(value);
    if (typeof value !== "string") return value;
    if (secrets.has(value)) return "";
    return value.replaceAll(fileScheme + base + "/", fileScheme).replaceAll("\r\n", "\n");
  });
}

// choices returns the values for which promptfoo would run a test once each.
function choices(value, base) {
  if (Array.isArray(value) && typeof value[0] === "string") return value;
  if (typeof value !== "string" || !value.startsWith(fileScheme) || !/[*?{[]/.test(value)) return [value];
  const files = fs.globSync(value.slice(fileScheme.length), { cwd: base }).sort();
  return files.length > 0 ? files.map((file) => fileScheme + file) : [value];
}

// variants returns each set of variables that a test stands for. What a transform makes of a list cannot be foreseen.
function variants({ vars, options }, base) {
  const off = /^(1|true|yes)$/i.test(process.env.PROMPTFOO_DISABLE_VAR_EXPANSION ?? "");
  if (off || options.disableVarExpansion || options.transformVars) return [vars];
  let sets = [{}];
  for (const [name, value] of Object.entries(vars)) {
    const values = choices(value, base);
    sets = sets.flatMap((set) => values.map((one) => ({ ...set, [name]: one })));
  }
  return sets;
}

// picker returns a function from a test, and its scenario's settings, to the marked tests that run in its place.
function picker(suite) {
  const defaults = typeof suite.defaultTest === "object" ? suite.defaultTest : {};
  const base = suite.basePath ?? process.cwd();
  const all = [defaults, ...(suite.tests ?? []), ...(suite.scenarios ?? []).flatMap((s) => s.tests ?? [])];
  const chained =
    all.some((test) => test.options?.storeOutputAs) || suite.prompts.some((p) => p.raw?.includes("_conversation"));
  const seen = new Map();

  return (test, settings = {}) => {
    const whole = {
      description: test.description ?? settings.description,
      threshold: test.threshold ?? settings.threshold ?? defaults.threshold,
      vars: { ...defaults.vars, ...settings.vars, ...test.vars },
      options: { ...defaults.options, ...settings.options, ...test.options },
      assert: [...(settings.assert ?? []), ...(test.assert ?? [])],
    };
    return variants(whole, base).flatMap((vars) => {
      const text = content({ ...whole, vars }, defaults, base);
      seen.set(text, (seen.get(text) ?? 0) + 1);
      const digest = "sha256:" + crypto.hash("sha256", text + seen.get(text));
      if (wanted && !wanted[digest] && !chained) return [];
      // The id goes as bytes, since promptfoo rewrites text that looks like a secret.
      const id = wanted ? [...Buffer.from(wanted[digest] ?? digest)] : undefined;
      const metadata = { ...test.metadata, evalgate: { digest, id } };
      return [{ ...test, vars, metadata, options: { ...test.options, repeat: 1 } }];
    });
  };
}

exports.beforeAll = ({ suite }) => {
  if (!suite.extensions.at(-1).endsWith(self.slice(self.lastIndexOf("/")))) {
    suite.extensions.push(self); // the project's own extensions may add tests, so they go first
    return { suite };
  }
  for (const provider of suite.providers) {
    if (provider.config) provider.config.maxRetries ??= 0;
  }
  const pick = picker(suite);
  const tests = suite.tests?.length || suite.scenarios ? (suite.tests ?? []) : [{}];
  suite.tests = tests.flatMap((test) => pick(test));
  suite.scenarios = (suite.scenarios ?? []).flatMap((scenario) =>
    scenario.config.map((settings) => ({
      ...scenario,
      config: [settings],
      tests: (scenario.tests ?? [{}]).flatMap((test) => pick(test, settings)),
    })),
  );
  return { suite };
};
