package shard

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"

	"evalgate/gate"
	"evalgate/internal/render/wording"
	"evalgate/internal/reportfile"
	"evalgate/internal/textfile"
	"evalgate/internal/trial"
	"evalgate/schema"
)

// again is the remedy for a shard's file that cannot be used.
const again = "run that shard again with --resume"

// A Part is all that one shard found.
type Part struct {
	Spec
	Command []string            `json:"command"`
	Flags   map[string][]string `json:"flags"` // those that bear on the result

	// Fingerprint covers the tasks, thresholds, baseline and candidate.
	Fingerprint string          `json:"fingerprint"`
	Metadata    schema.Metadata `json:"metadata"`
	Enrolled    schema.Roll     `json:"enrolled,omitempty"` // all the tasks of a harness

	Findings   map[string][]gate.Finding    `json:"findings"` // by step: invariants, probes and so on
	Notices    map[string][]string          `json:"notices"`
	JudgeUsage map[string]schema.JudgeUsage `json:"judge_usage,omitempty"`
	Attempts   map[string][]schema.Sample   `json:"attempts"`       // by task id
	Logs       []trial.Record               `json:"logs,omitempty"` // of the trials that a reader needs

	Finished bool   `json:"finished"`          // every task got all of its trials
	Stopped  string `json:"stopped,omitempty"` // what ended the trials early, such as a budget

	Resume *gate.Command `json:"resume,omitempty"` // finishes the shard, on the machine that ran it

	// Checksum shows up damage and edits. Anyone can compute it, so it is no signature.
	Checksum string `json:"checksum"`

	file string
}

// New returns an empty part.
func New(spec Spec, command []string, flags map[string][]string) *Part {
	return &Part{
		Spec: spec, Command: command, Flags: flags,
		Findings: map[string][]gate.Finding{}, Notices: map[string][]string{}, Attempts: map[string][]schema.Sample{},
		JudgeUsage: map[string]schema.JudgeUsage{},
	}
}

// Seal sets the checksum, once the part is complete.
func (p *Part) Seal() error {
	// It is taken of what a reader gets, since JSON replaces bytes that are not UTF-8.
	var read Part
	data, err := json.Marshal(p)
	if err == nil {
		err = json.Unmarshal(data, &read)
	}
	p.Checksum = read.sum()
	return err
}

// sum returns the checksum of a part that was read from JSON.
func (p Part) sum() string {
	p.Checksum = ""
	data, _ := json.Marshal(p) //nolint:errchkjson // it was JSON before
	return fmt.Sprintf("sha256:%x", sha256.Sum256(data))
}

// Read reads the JSON that a command printed under --shard.
func Read(name string) (*Part, error) {
	data, err := textfile.Read(name, reportfile.MaxBytes)
	if err != nil {
		return nil, err
	}
	var file struct{ Shard *Part }
	if err := json.Unmarshal(data, &file); err != nil {
		return nil, fmt.Errorf("%s is not a shard's JSON, or is truncated: %w; %s --format json", name, err, again)
	}
	p := file.Shard
	if p == nil || !p.valid() {
		return nil, fmt.Errorf("%s is not a shard; give merge what --shard I/N --format json printed", name)
	}
	if p.sum() != p.Checksum {
		return nil, fmt.Errorf("%s was edited, damaged or written by another version of evalgate: its checksum is wrong; %s", name, again)
	}
	p.file = name
	return p, nil
}

// Alone says why a shard's result is incomplete.
func (p *Part) Alone() string { return wording.Message(p.alone()) }

func (p *Part) alone() gate.Finding {
	return gate.Finding{Verdict: gate.Inconclusive, Code: gate.ShardAlone, Facts: gate.Facts{Name: p.String()}}
}
