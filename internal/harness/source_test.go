package harness

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"testing"

	"evalgate/internal/trial"
)

// trials gets n judged trials of the suite as it is now, by way of a shelf and of JSON, as a journal holds them.
func (f suiteFixture) trials(shelf *trial.Shelf, n int) (records []trial.Record, stopped error) {
	e, c, task := f.open()
	key := func(trial.Request) trial.Key { return e.Key(c, task) }
	finished := func(_ *trial.Job, r trial.Record) error {
		records = append(records, r)
		stamp, err := json.Marshal(r.Stamp)
		r.Stamp, r.Sample.Reused = trial.Stamp{}, true
		err = errors.Join(err, json.Unmarshal(stamp, &r.Stamp))
		shelf.Put(r)
		return err
	}
	jobs := []*trial.Job{{Task: task, More: trial.Fixed(n)}}
	stopped = trial.Run(f.Context(), shelf.Before(e.Source(c), key), jobs, trial.Options{Finished: finished})
	return records, stopped
}

func checkedBy(script string) string {
	return fmt.Sprintf(`"tasks.*.verifiers": [{"kind": "shell_exit_zero", "run": %q}]`, script)
}

func TestJudgingAgain(t *testing.T) {
	const given = `"tasks.*.setup.files": {"a": "broken", "b": "b", "old/file": "1", "emptied/file": "1"},
		"candidates.*.env": ["AGENT_KEY"], "candidates.*.timeout": "2s"`
	t.Setenv("AGENT_KEY", "sk-0123456789abcdef")
	for name, c := range map[string]struct {
		agent, check   string
		reused, passes bool
	}{
		"edits":          {`echo ok >a; rm b; ln -s a c`, `grep -q ok c && test -L c && test ! -e b`, true, true},
		"a failure":      {`echo no >a`, `grep -q ok a`, true, false},
		"folders":        {`rm -r old emptied/file; mkdir -p n/n`, `test ! -e old -a -d emptied -a -d n/n`, true, true},
		"swapped kinds":  {`rm -r old b; echo >old; mkdir b`, `test -f old -a -d b`, true, true},
		"permissions":    {`chmod 600 b; echo >c; chmod 640 c`, `ls -l b c | grep -c ^-rw-.----- | grep 2`, true, true},
		"times":          {`echo >c; echo >d; touch -t 200001010000 c`, `test d -nt c -a b -nt c`, true, true},
		"a time-out":     {`echo ok >a; sleep 60`, `true`, true, false},
		"a secret":       {`echo "$AGENT_KEY" | base64 >c`, `true`, false, true},
		"its own path":   {`ln -s "$PWD/a" c`, `true`, false, true},
		"a hard link":    {`echo >c; ln c d`, `test c -ef d`, false, true},
		"too much":       {`head -c 2000000 /dev/zero >c`, `true`, false, true},
		"too much, once": {`[ "$EVALGATE_TRIAL" = 0 ] || head -c 2000000 /dev/zero >c`, `true`, false, true},
	} {
		t.Run(name, func(t *testing.T) {
			f := newSuiteFixture(t, given, checkedBy("false"))
			f.write("agent/run.sh", `echo said; echo '{"cost_units": 2}' >"$EVALGATE_RESULT"; `+c.agent)
			n := 2
			if name == "a time-out" {
				n = 1
			}
			var shelf trial.Shelf
			before, err := f.trials(&shelf, n)
			f.must(err)
			f.write("evalgate.cue", f.declare(given, checkedBy(c.check)))
			after, err := f.trials(&shelf, n)
			f.must(err)
			for i, was := range before {
				r := after[i]
				if r.Sample.Reused != c.reused || r.Sample.Passed != c.passes || r.Key != f.key() {
					t.Errorf("trial %d is %+v; want reused %t and passed %t, under the new key", i, r.Sample, c.reused, c.passes)
				}
				same := r.Made.Equal(was.Made) && r.Sample.LatencyMS == was.Sample.LatencyMS
				if same != c.reused || *r.Sample.Cost != 2 || r.Output != "said\n" {
					t.Errorf("trial %d is %+v, and was %+v", i, r, was)
				}
			}
		})
	}
}

func TestEditsDuringATrial(t *testing.T) {
	const once = `if mkdir ../done 2>/dev/null; then `
	for name, c := range map[string]struct {
		script string // run in the agent's folder
		runs   int
		edited string
	}{
		"none":            {`true`, 2, ""},
		"a change":        {`echo 2 >prompt`, 1, "agent/prompt"},
		"an ignored file": {`mkdir built; echo 2 >built/main`, 1, "agent/built/main"},
		"a removal":       {`rm prompt`, 1, "agent/prompt"},
		"its time kept":   {`cp -p prompt ../was; echo 2 >prompt; touch -r ../was prompt`, 1, "agent/prompt"},
		"undone":          {once + `cp -p prompt ../was; echo 2 >prompt; cp -p ../was prompt; fi`, 3, ""},
		"come and gone":   {once + `echo 2 >new; rm new; fi`, 3, ""},
		"always undone":   {`echo 2 >prompt; echo 1 >prompt`, maxTries, "agent/prompt"},
		"litter":          {`mkdir -p __pycache__; date >>__pycache__/a.pyc; date >>.prompt.swp`, 2, ""},
		"logs":            {`mkdir -p logs; date >>logs/gate.log; date >>nohup.out`, 2, ""},
		"under read":      {`date >>../lib/tool`, 2, ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newSuiteFixture(t, `"read": ["lib"]`)
			f.write(".gitignore", "built\n")
			f.write("agent/prompt", "1\n")
			f.write("agent/run.sh", `echo ok >a; cd "$EVALGATE_ROOT/agent"; printf . >>../runs; sleep 0.02; `+c.script)
			f.commit(".")
			records, stopped := f.trials(new(trial.Shelf), 2)
			runs, err := os.ReadFile(f.path("runs"))
			f.must(err)
			edit, _ := errors.AsType[Edited](stopped)
			if edit.File != c.edited || len(runs) != c.runs {
				t.Errorf("%d runs ended with %v; want %d, and a change to %q", len(runs), stopped, c.runs, c.edited)
			}
			if c.edited == "" && len(records) != 2 || c.edited != "" && len(records) != 0 {
				t.Errorf("%d trials counted", len(records))
			}
		})
	}
}
