package blame

import (
	"errors"
	"math/rand/v2"
	"slices"
	"testing"

	"evalgate/gate"
	"evalgate/internal/slowtest"
)

var solid = gate.Tally{Passes: 10, Trials: 10}

// agent passes at 0.95, or at 0.2 if broken says so.
func agent(random *rand.Rand, broken func(Version) bool) Try {
	return func(v Version) (bool, error) {
		return random.Float64() < map[bool]float64{false: 0.95, true: 0.2}[broken(v)], nil
	}
}

func TestEachKindOfCauseIsFound(t *testing.T) {
	slowtest.Mark(t)
	known := Evidence{Sound: gate.Tally{Passes: 6, Trials: 6}, Broken: gate.Tally{Passes: 1, Trials: 6}}
	for name, c := range map[string]struct {
		inSequence bool
		broken     func(Version) bool
		want       []int
		either     bool
	}{
		"the first commit":   {true, func(v Version) bool { return v[0] }, []int{0}, false},
		"the last commit":    {true, func(v Version) bool { return v[5] }, []int{5}, false},
		"nothing fell":       {true, func(Version) bool { return false }, nil, false},
		"the base fails too": {true, func(Version) bool { return true }, nil, false},
		"one file":           {false, func(v Version) bool { return v[3] }, []int{3}, false},
		"two together":       {false, func(v Version) bool { return v[1] && v[4] }, []int{1, 4}, false},
		"either of two":      {false, func(v Version) bool { return v[1] || v[4] }, []int{1, 4}, true},
	} {
		const runs = 60
		random, right := rand.New(rand.NewPCG(1, 2)), 0
		for range runs {
			search := func(try Try) ([]*Theory, error) { return InAnyOrder(6, solid, known, try) }
			if c.inSequence {
				search = func(try Try) ([]*Theory, error) { return InSequence(6, solid, try) }
			}
			theories, err := search(agent(random, c.broken))
			if err == nil && slices.Equal(theories[0].Changes, c.want) && theories[0].Either == c.either {
				right++
			}
		}
		if right < runs*8/10 {
			t.Errorf("%s: right in %d of %d runs", name, right, runs)
		}
	}
}

func TestAVersionThatCannotBeTestedLeavesTwoSuspects(t *testing.T) {
	theories, err := InSequence(4, solid, func(v Version) (bool, error) {
		if v[1] && !v[2] {
			return false, ErrUntestable
		}
		return !v[2], nil
	})
	suspects := slices.Sorted(slices.Values(slices.Concat(theories[0].Changes, theories[1].Changes)))
	if err != nil || theories[0].Confidence > 0.6 || !slices.Equal(suspects, []int{1, 2}) {
		t.Errorf("got %+v, %+v, %v; want changes 1 and 2, as likely as each other", theories[0], theories[1], err)
	}
}

func TestAnErrorEndsTheSearch(t *testing.T) {
	spent := errors.New("spent")
	theories, err := InSequence(4, gate.Tally{}, func(Version) (bool, error) { return false, spent })
	if !errors.Is(err, spent) || theories[0].Confidence >= Sure {
		t.Errorf("got %+v, %v; want the error, and no sure theory", theories[0], err)
	}
}
