package progress

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestPlainLinesOffATerminal(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		p := Reporter{&out}.Begin("trials")
		p.Noticef("::error::\x1b[2J\n")
		p.Plan(4)
		for i := range 4 {
			time.Sleep(lineEvery / 2) // on synctest's clock
			p.Step(i == 0, i == 2)
		}
		p.End()
		want := `\::error::\x1b[2J\n` + "\ntrials: 2 of 4, 1 failed, about 10s left\ntrials: 4 in 20s, 1 failed, 1 erred\n"
		if out.String() != want {
			t.Errorf("printed %q; want %q", &out, want)
		}
	})
}

func TestNoTimeIsPromisedThatTheRateCannotTell(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		p := Reporter{&out}.Begin("trials")
		p.AtOnce = 2
		p.Plan(3)
		p.Plan(2)
		for range 3 {
			time.Sleep(lineEvery)
			p.Step(false, false)
		}
		want := "trials: 1 of 5\ntrials: 2 of 5, about 20s left\ntrials: 3 of 5, more may follow\n"
		if out.String() != want {
			t.Errorf("printed %q; want %q", &out, want)
		}
	})
}

func TestTheTimeLeftGoesByWorkWhereThatIsKnown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		p := Reporter{&out}.Begin("trials")
		p.Plan(4)
		p.Expect(60 + 3*10)
		time.Sleep(time.Minute)
		p.Worked(60)
		p.Step(false, false)
		if want := "trials: 1 of 4, about 30s left\n"; out.String() != want {
			t.Errorf("printed %q; want %q", &out, want)
		}
	})
}
