package verify

import (
	"path"

	"evalgate/schema"
)

// A Description is all that other packages know of some verifiers. The zero
// value describes verifiers that run nothing and read nothing.
type Description struct {
	// Commands are what they run in the workspace. A built-in runner gives the
	// command that it stands for.
	Commands []schema.Command

	RunsTests      bool // a command's results are read test by test
	ComparesOutput bool // what a command prints is itself the answer
	ReadsOutput    bool // what it prints decides, and not its exit status alone
	Feeds          bool // it is given input
	Network        bool // a command may use the network
	Scores         bool // a score is given, and counts as 0 if the verifier is not reached
	Judges         bool // a model gives its opinion
	ReadsAnswer    bool // the candidate's answer is judged
	ReadsCalls     bool // its tool calls are

	Phrases []string // what an answer is to be or to hold

	Reads    []string // clean paths that are looked at directly, and not by a command
	Absent   []string // those of Reads at which nothing may be
	Patterns []Wanted
	Secrets  []string // expected texts that are held inline
	Printed  string   // what the command must print, if that is the same text every time

	Each []Description // the verifiers one by one, which alone have Printed
}

// Wanted is a regular expression that must match in a file.
type Wanted struct{ Path, Pattern string }

// RunsCode reports whether the workspace's files may be run.
func (d Description) RunsCode() bool { return len(d.Commands) > 0 }

// ReadsResponse reports whether the answer or the tool calls are judged.
func (d Description) ReadsResponse() bool { return d.ReadsAnswer || d.ReadsCalls }

func (d *Description) read(names ...string) {
	for _, name := range names {
		d.Reads = append(d.Reads, path.Clean(name))
	}
}

// Describe returns what the verifiers say of themselves.
func (s Set) Describe() Description {
	var d Description
	for _, v := range s {
		var own Description
		v.describe(&own)
		v.describe(&d)
		d.Each = append(d.Each, own)
	}
	d.Printed = ""
	return d
}

// Describe describes the verifiers of a task that has been loaded.
func Describe(task *schema.Task) Description {
	set, _ := Compile(task) // the loader has reported any problems
	return set.DescribeFor(task)
}

// UsesNetwork reports whether any of a task's verifiers may use the network.
func UsesNetwork(task *schema.Task) bool {
	set, _ := Compile(task) // Describe would also search the task's files
	return set.Describe().Network
}
