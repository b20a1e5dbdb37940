// Package trial is the one loop that gets trials: it asks a plan how many each
// task needs, and a source for them. What a trial is made of is the source's
// business, and what the trials mean is the plan's.
package trial

import (
	"io/fs"
	"time"

	"evalgate/internal/fileset"
	"evalgate/schema"
)

// A Key is a trial's identity: all that evalgate knows can change its outcome.
// Trials with equal keys are interchangeable. Where only Judge differs, the
// stored work can be judged again.
type Key struct {
	Agent string `json:"agent"` // the candidate, its sandbox and what it saw of the task
	Judge string `json:"judge"` // what judged its work
}

// Beside returns the key of pairs of these trials and a control's. A pair is
// reused whole or not at all, since its sides must have met the same conditions.
func (k Key) Beside(control string) Key {
	k.Agent += " beside " + control
	return k
}

// A Record is a finished trial: its sample, and what a report leaves out.
type Record struct {
	TaskID string        `json:"task_id"`
	Sample schema.Sample `json:"sample"`
	Log
	// Control is the control's trial, if this is one of a pair.
	Control *Record `json:"control,omitempty"`

	// Denied is advice on the paths that the sandbox closed to it, a line each.
	Denied []string `json:"-"`
	// Spent marks an error of a verifier that has had all its retries.
	Spent  bool   `json:"-"`
	Ending Ending `json:"-"`
	// Replayed marks a trial that this run had finished before it was resumed.
	Replayed bool `json:"-"`
	Stamp    `json:"-"`

	Commands []VerifierRun `json:"-"`
	// A Harbor task's working directory around the attempt; nil if it could not be read.
	Before, After fileset.Set `json:"-"`
}

// A Stamp is what a store keeps so that a trial can be used again.
type Stamp struct {
	Key  Key       `json:"key,omitzero"`
	Made time.Time `json:"made,omitzero"`  // when the candidate was run
	Work *Work     `json:"work,omitempty"` // nil if it was not kept

	Ran []VerifierRun `json:"ran,omitempty"` // by the verifiers, of a probe that passed
}

// Work is how a candidate left its workspace, before any edit was undone.
type Work struct {
	// Final marks an attempt that no verifier was asked about, such as one that
	// timed out. Its outcome stands whatever would judge it, and nothing else is kept.
	Final bool `json:"final,omitempty"`

	Write  fileset.Set     `json:"write,omitempty"`
	Delete []string        `json:"delete,omitempty"` // files and folders
	Stats  map[string]Stat `json:"stats,omitempty"`  // of the files and folders that are not as they were laid
	Exit   int             `json:"exit,omitempty"`   // the candidate's status

	Response *schema.Response `json:"response,omitempty"` // nil if it could not be kept, and no verifier read it
}

// A Stat is what a file or a folder has beside its content.
type Stat struct {
	Mode fs.FileMode `json:"mode"`
	Time int64       `json:"time"` // when it was last written, in Unix nanoseconds
}

// A Log is what a person needs to understand a trial. It is redacted and bounded.
type Log struct {
	Output  string `json:"output,omitempty"`  // the candidate's stdout and stderr, or a stock agent's transcript
	Diff    string `json:"diff,omitempty"`    // its edits
	Message string `json:"message,omitempty"` // why the trial failed or erred, at length

	Answer    string `json:"answer,omitempty"`
	ToolCalls string `json:"tool_calls,omitempty"` // a line each: its name and its arguments

	VerifierOutput string `json:"verifier_output,omitempty"` // what the verifiers' commands printed
	ServiceOutput  string `json:"service_output,omitempty"`  // what the services printed, each line after its name
}

// A VerifierRun is one command that a verifier ran.
type VerifierRun struct {
	Stdout, Stderr   string // redacted and bounded
	Elapsed, Timeout time.Duration
}

// Records calls visit for each trial of a run.
type Records func(visit func(Record)) error

// Paid reports whether the candidate was run for this trial just now.
func (r Record) Paid() bool { return !r.Replayed && !r.Sample.Reused }

// Unjudged reports whether the verifiers erred on work that is kept, so that they can be asked again.
func (r Record) Unjudged() bool { return r.Sample.Error && r.Work != nil && !r.Work.Final }
