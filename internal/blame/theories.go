package blame

import (
	"math"
	"slices"

	"evalgate/gate"
)

// noFall is the belief, before any trial, that no change is at fault.
const noFall = 0.1

// InSequence searches n changes that were made one after another, such as commits.
// Its versions have the first so many. baseline, which may be empty, says how often the task used to pass.
func InSequence(n int, baseline gate.Tally, try Try) ([]*Theory, error) {
	s := search{rates: newRates(baseline), theories: []*Theory{{logPrior: math.Log(noFall)}}}
	versions := []Version{make(Version, n)}
	for i := range n {
		s.theories = append(s.theories, &Theory{Changes: []int{i}, logPrior: math.Log((1 - noFall) / float64(n))})
		next := slices.Clone(versions[i])
		next[i] = true
		versions = append(versions, next)
	}
	s.versions = func([]*Theory) []Version { return versions }
	return s.run(try)
}

// The beliefs, before any trial, that it takes one change, two together, either of two, or more than two.
const (
	oneChange  = 0.88
	twoChanges = 0.08
	eitherOne  = 0.02
	more       = 0.02
	// mostPaired is the most changes among which pairs are sought.
	mostPaired = 40
)

// InAnyOrder searches n changes that are known to break the task together, such as the files of a commit.
// known is the trials with none of them, and with all. If it takes more than two, the theory names them all.
func InAnyOrder(n int, baseline gate.Tally, known Evidence, try Try) ([]*Theory, error) {
	s := search{rates: newRates(baseline), versions: func(likeliest []*Theory) []Version { return subsets(n, likeliest) }}
	add := func(prior float64, either bool, changes ...int) {
		s.theories = append(s.theories, &Theory{Changes: changes, Either: either, Evidence: known, logPrior: math.Log(prior)})
	}
	var all []int
	pairs := float64(n * (n - 1) / 2)
	for i := range n {
		all = append(all, i)
		add(oneChange/float64(n), false, i)
		for j := 0; j < i && n <= mostPaired; j++ {
			add(twoChanges/pairs, false, j, i)
			add(eitherOne/pairs, true, j, i)
		}
	}
	if n > 2 {
		add(more, false, all...)
	}
	return s.run(try)
}

// subsets returns the versions that are worth weighing: the changes of each of the
// likeliest theories, the likeliest changes so far, and all the others in each case.
func subsets(n int, likeliest []*Theory) (versions []Version) {
	const mostTheories = 12
	addBoth := func(v Version) {
		others := make(Version, n)
		for i := range others {
			others[i] = !v[i]
		}
		versions = append(versions, slices.Clone(v), others)
	}
	taken := make(Version, n)
	for rank, t := range likeliest {
		for _, i := range t.Changes {
			if !taken[i] {
				taken[i] = true
				addBoth(taken)
			}
		}
		if rank >= mostTheories {
			continue
		}
		own := make(Version, n)
		for _, i := range t.Changes {
			own[i] = true
		}
		addBoth(own)
	}
	return versions
}
