package verify

import (
	"regexp"
	"slices"
	"strings"

	"evalgate/internal/testresult"
	"evalgate/schema"
)

// A lesson is what one tests_pass verifier learnt from the reference solution.
type lesson struct {
	Required []required        `json:"required"`
	Excused  map[string]string `json:"excused,omitempty"` // suspicions that the reference raises too, by test

	Fault     string `json:"fault,omitempty"`      // why there is nothing to learn
	NoResults bool   `json:"no_results,omitempty"` // the fault is that the runner reported nothing
}

// A naming says how far a test's name can be relied on.
type naming int

const (
	written  naming = iota // it stands in the task's files
	computed               // it was the same twice, yet its numbers and parameters may change
	changing               // it differed between two runs
)

// A required is a test that must pass.
type required struct {
	Key    testresult.Key `json:"key"`
	Naming naming         `json:"naming,omitempty"`
	Stem   string         `json:"stem,omitempty"` // the start of the name that is written
}

var varying = regexp.MustCompile(`(?s)\[.*\]|[\pL\d_.+-]*\d[\pL\d_.+-]*`)

func mask(name string) string { return varying.ReplaceAllString(name, "*") }

// family is equal for the tests that can stand in for one of a given naming.
func family(k testresult.Key, n naming) testresult.Key {
	k.Suite, k.Copy = mask(k.Suite), 0
	if n >= computed {
		k.Class, k.Name = mask(k.Class), mask(k.Name)
	}
	if n == changing {
		k.Name = ""
	}
	return k
}

// confirm marks the names that a second run did not repeat. If their number
// changed as well, they are required only as far as to leave no family empty.
func (l lesson) confirm(second lesson) lesson {
	if second.Fault != "" {
		return second
	}
	type group struct {
		family testresult.Key
		stem   string
	}
	groupOf := func(r required) group { return group{family(r.Key, changing), r.Stem} }
	again, first, now := map[testresult.Key]bool{}, map[group]int{}, map[group]int{}
	for _, r := range second.Required {
		again[r.Key] = true
		now[groupOf(r)]++
	}
	unsteady := map[group]bool{}
	for _, r := range l.Required {
		first[groupOf(r)]++
		unsteady[groupOf(r)] = unsteady[groupOf(r)] || !again[r.Key]
	}
	kept := map[group]int{}
	var confirmed []required
	for _, r := range l.Required {
		g := groupOf(r)
		if unsteady[g] && (r.Naming != written || !again[r.Key]) { // a name that was repeated by chance too
			r.Naming = changing
		}
		if !again[r.Key] && first[g] != now[g] && kept[g] >= min(1, now[g]) {
			continue
		}
		kept[g]++
		confirmed = append(confirmed, r)
	}
	l.Required = confirmed
	return l
}

// judge passes if a run, in which no test failed, honestly passed each required test.
func (l lesson) judge(run testRun) Result {
	for _, c := range run.cases {
		if why := run.suspicions[c.ID()]; why != "" && why != l.Excused[c.ID()] {
			return fail(schema.CauseTestsFailed, "the pass of %s does not count: %s", c.ID(), why)
		}
	}
	byKey := map[testresult.Key]testresult.Case{}
	for _, c := range run.cases {
		byKey[c.Key()] = c
	}
	var skipped, reasons []string
	var absent []required
	for _, r := range l.Required {
		c, ran := byKey[r.Key]
		delete(byKey, r.Key)
		if !ran {
			absent = append(absent, r)
		} else if c.Status != testresult.Passed {
			skipped, reasons = append(skipped, c.ID()), append(reasons, c.ID()+": "+c.Message)
		}
	}
	if len(skipped) > 0 {
		return fail(schema.CauseTestsSkipped, "tests that the reference solution passes were skipped: %s\n%s",
			firstFew(skipped), strings.Join(reasons, "\n"))
	}
	spare := slices.DeleteFunc(slices.Clone(run.cases), func(c testresult.Case) bool {
		_, unclaimed := byKey[c.Key()]
		return !unclaimed || c.Status != testresult.Passed
	})
	if missing := unmatched(absent, spare); len(missing) > 0 {
		return fail(schema.CauseTestsMissing, "tests that the reference solution passes did not run: %s\n%s",
			firstFew(missing), strings.Join(missing, "\n"))
	}
	return pass
}

// unmatched returns the IDs of the absent tests for which no spare one stands
// in. Each spare test stands in once, for the most particular test that it fits.
func unmatched(absent []required, spare []testresult.Case) (missing []string) {
	if len(absent) == 0 {
		return nil
	}
	slices.SortStableFunc(absent, func(a, b required) int { return len(b.Stem) - len(a.Stem) })
	used := make([]bool, len(spare))
	for n := written; n <= changing; n++ {
		families := map[testresult.Key][]int{}
		for i, c := range spare {
			if k := family(c.Key(), n); !used[i] {
				families[k] = append(families[k], i)
			}
		}
		for _, r := range absent {
			if r.Naming != n {
				continue
			}
			k := family(r.Key, n)
			at := slices.IndexFunc(families[k], func(i int) bool { return strings.HasPrefix(spare[i].Name, r.Stem) })
			if at < 0 {
				missing = append(missing, testresult.Case{Class: r.Key.Class, Name: r.Key.Name}.ID())
				continue
			}
			used[families[k][at]] = true
			families[k] = slices.Delete(families[k], at, at+1)
		}
	}
	return missing
}
