package gate

import (
	"fmt"
	"strings"
	"testing"
)

func TestFindDrift(t *testing.T) {
	// A task is written id:digest or id:digest:renamed_from.
	parse := func(list string) (tasks []Task) {
		for task := range strings.FieldsSeq(list) {
			parts := strings.Split(task+":", ":")
			tasks = append(tasks, Task{ID: parts[0], Digest: parts[1], RenamedFrom: parts[2]})
		}
		return tasks
	}
	for _, c := range []struct{ name, old, current, want string }{
		{"none", "a:1 b:2", "a:1 b:2", "{[] [] [] []}"},
		{"added", "a:1", "a:1 b:2", "{[b] [] [] []}"},
		{"a copy is added", "a:1", "a:1 b:1", "{[b] [] [] []}"},
		{"removed", "a:1 b:2 c:3", "b:2", "{[] [a c] [] []}"},
		{"changed", "a:1", "a:2", "{[] [] [a] []}"},
		{"renamed", "a:1", "b:1", "{[] [] [] [{a b}]}"},
		{"renamed from the second twin", "a:1 b:1", "c:1:b", "{[] [a] [] [{b c}]}"},
		{"renamed and changed", "a:1", "b:2:a", "{[b] [a] [] []}"},
		{"no digests to match", "a:", "b:", "{[b] [a] [] []}"},
	} {
		d := FindDrift(parse(c.old), parse(c.current))
		if got := fmt.Sprint(d); got != c.want || d.Any() != (c.name != "none") || d.Any() != (len(d.Findings("it")) > 0) {
			t.Errorf("%s: drift %s with findings %v; want %s", c.name, got, d.Findings("it"), c.want)
		}
	}
}

func TestDriftOutranksARegression(t *testing.T) {
	tasks := newTasks(3, 10)
	baseline := record(defaults, tasks, "P")
	expect(t, New(defaults, baseline, tasks[:2]).Preflight(), Drifted, "removed")
	d := Compare(defaults, baseline, stored(tasks[:2], "FFFFFFFFFF"))
	if expect(t, d, Drifted, "removed"); d.Count(Regressed) != 2 {
		t.Errorf("%d tasks regressed; want the 2 that remain", d.Count(Regressed))
	}
}
