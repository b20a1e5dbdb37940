package blame

import (
	"math"

	"gonum.org/v1/gonum/stat/distuv"

	"evalgate/gate"
)

// Evidence is the trials of the versions that a theory takes to be sound, and to be broken.
type Evidence struct {
	Sound  gate.Tally `json:"sound"`
	Broken gate.Tally `json:"broken"`
}

func (e Evidence) after(broken, passed bool) Evidence {
	side := &e.Sound
	if broken {
		side = &e.Broken
	}
	side.Trials++
	if passed {
		side.Passes++
	}
	return e
}

// falls are what may be left of a pass rate in a broken version, as parts of it.
var falls = []float64{0.01, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6}

const (
	gridPoints = 25
	// baselineWeight is how many trials a baseline counts for at most. The model may have moved since.
	baselineWeight = 10
	// These parts of the belief about a sound version's rate ignore the baseline: if some
	// change is at fault, and if none is, since every version may then be failing.
	doubtIfFallen, doubtIfNot = 0.1, 0.5
)

// rates are what is believed of a task's pass rates before any trial.
type rates struct {
	usual [gridPoints]float64 // by the baseline, the chance of each rate of a sound version
	fits  map[fitKey]fit
}

func gridRate(i int) float64 { return (float64(i) + 0.5) / gridPoints }

func newRates(baseline gate.Tally) rates {
	weight := min(1, baselineWeight/float64(baseline.Trials))
	passes, failures := float64(baseline.Passes), float64(baseline.Trials-baseline.Passes)
	belief := distuv.Beta{Alpha: 1 + weight*passes, Beta: 1 + weight*failures}
	r := rates{fits: map[fitKey]fit{}}
	for i := range r.usual {
		r.usual[i] = belief.CDF(float64(i+1)/gridPoints) - belief.CDF(float64(i)/gridPoints)
	}
	return r
}

type fitKey struct {
	Evidence
	blameless bool
}

// A fit is the chance of some evidence, and the mean rates of sound and broken versions after it.
type fit struct{ chance, good, bad float64 }

func (r rates) fit(e Evidence, blameless bool) fit {
	f, known := r.fits[fitKey{e, blameless}]
	if known {
		return f
	}
	doubt := doubtIfFallen
	if blameless {
		doubt = doubtIfNot
	}
	for i, usual := range r.usual {
		good := gridRate(i)
		prior := (doubt/gridPoints + (1-doubt)*usual) / float64(len(falls))
		for _, left := range falls {
			chance := prior * likelihood(e.Sound, good) * likelihood(e.Broken, left*good)
			f.chance += chance
			f.good += chance * good
			f.bad += chance * left * good
		}
	}
	f.good, f.bad = f.good/f.chance, f.bad/f.chance
	r.fits[fitKey{e, blameless}] = f
	return f
}

func likelihood(t gate.Tally, rate float64) float64 {
	return math.Pow(rate, float64(t.Passes)) * math.Pow(1-rate, float64(t.Trials-t.Passes))
}
