// Package shard splits a command's tasks among machines and joins what they
// found. It schedules nothing: that is left to the user's CI or cluster.
package shard

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"evalgate/schema"
)

// MaxShards is the most parts that a run can be split into.
const MaxShards = 1024

// A Spec names one shard. Index runs from 1 to Of.
type Spec struct {
	Index int `json:"index"`
	Of    int `json:"of"`
}

func (s Spec) String() string { return fmt.Sprintf("%d/%d", s.Index, s.Of) }

// Parse reads the form I/N.
func Parse(text string) (Spec, error) {
	index, of, _ := strings.Cut(text, "/")
	var s Spec
	s.Index, _ = strconv.Atoi(index)
	s.Of, _ = strconv.Atoi(of)
	if !s.valid() {
		return s, fmt.Errorf("want I/N, with I from 1 to N and N at most %d", MaxShards)
	}
	return s, nil
}

func (s Spec) valid() bool { return 1 <= s.Index && s.Index <= s.Of && s.Of <= MaxShards }

// A Load is the work that a task is expected to be.
type Load struct {
	TaskID string
	Trials int
}

// Latency returns a task's mean latency in baseline, which may be nil; without
// one it is taken as average. It is in whole microseconds, so that every kind
// of processor adds them up alike.
func Latency(baseline *schema.Report, taskID string) int64 {
	if baseline == nil {
		return 1
	}
	ms := baseline.MeanLatencyMS
	if t := baseline.Task(taskID); t != nil && len(t.Samples) > 0 {
		ms = t.MeanLatencyMS
	}
	return max(int64(ms*1000), 1)
}

// Assign returns each task's shard. The longest tasks go first, each to the
// shard with the least so far.
func Assign(loads []Load, baseline *schema.Report, of int) map[string]int {
	length := func(l Load) int64 { return Latency(baseline, l.TaskID) * int64(l.Trials) }
	loads = slices.Clone(loads)
	slices.SortFunc(loads, func(a, b Load) int { return cmp.Or(cmp.Compare(length(b), length(a)), cmp.Compare(a.TaskID, b.TaskID)) })
	totals, shards := make([]int64, of), make(map[string]int, len(loads))
	for _, l := range loads {
		least := slices.Index(totals, slices.Min(totals))
		totals[least] += length(l)
		shards[l.TaskID] = least + 1
	}
	return shards
}

// Budget returns one shard's part of a budget: trials and cost in proportion
// to its planned trials, rounded down, and all of the time.
func Budget(whole schema.Budget, own, all int) schema.Budget {
	if whole.Trials > 0 && own > 0 {
		whole.Trials = max(whole.Trials*own/all, 1)
	}
	if own > 0 {
		whole.Cost *= float64(own) / float64(all)
	}
	return whole
}
