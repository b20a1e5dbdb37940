package fromcommit

import (
	"fmt"
	"os"
	"strings"

	"cuelang.org/go/cue/format"
	"cuelang.org/go/cue/literal"

	"evalgate/internal/fileset"
	"evalgate/internal/workspace"
)

// A draft is a task that has yet to be written. It holds nothing of this machine.
type draft struct {
	change
	proposal
	id       string
	goal     string
	language string
	repo     string // relative to the suite's folder
	parent   string
	commit   string
	tests    []string
	ignore   []string
}

// files returns the contents of the task's folder.
func (d *draft) files() (fileset.Set, error) {
	source, err := format.Source([]byte(d.source()))
	files := d.fence.With(fileset.Set{"task.cue": {Data: fileset.Bytes(source)}})
	for name, f := range d.hidden {
		files["hidden/"+name] = f
	}
	for name, f := range d.expected {
		files["expected/"+name] = f
	}
	return files, err
}

// write makes the task's folder at dir, where there must be nothing. It writes all or none.
func (d *draft) write(dir string) error {
	files, err := d.files()
	if err != nil {
		return err
	}
	err = os.Mkdir(dir, 0o755)
	if err != nil {
		return err
	}
	err = workspace.Dir(dir).Fill(files)
	if err != nil {
		_ = os.RemoveAll(dir) // the first error says more
	}
	return err
}

func (d *draft) source() string {
	var b strings.Builder
	quote := literal.String.Quote
	fmt.Fprintf(&b, "// Made from commit %s.\n\n", d.commit)
	b.WriteString("// Drafted from the commit's message, which may give the fix away.\n")
	fmt.Fprintf(&b, "goal: %s\n\n", literal.String.WithOptionalTabIndent(1).Quote(d.goal))
	fmt.Fprintf(&b, "repo: {path: %s, commit: %s}\n", quote(d.repo), quote(d.parent))
	b.WriteString(list("tags", []string{d.language}))
	b.WriteString(list("requires", d.requires))
	b.WriteString(list("deletes", d.deletes))
	if d.prepare.run != "" {
		fmt.Fprintf(&b, "\nprepare: {run: %s, network: %t}\n", quote(d.prepare.run), d.prepare.network)
	}
	b.WriteString("\nverifiers: [{\nkind: \"tests_pass\"\ntimeout: \"5m\"\n")
	if d.runner != "" {
		fmt.Fprintf(&b, "runner: %s\n", quote(d.runner))
	}
	b.WriteString(list("args", d.args))
	if len(d.tests) > 0 {
		b.WriteString("\n// These fail before the commit, and pass after it.\n" + list("tests", d.tests))
	}
	if len(d.ignore) > 0 {
		b.WriteString("\n// These fail after the commit too, or hold no test.\n" + list("ignore", d.ignore))
	}
	b.WriteString("}]\n")
	return b.String()
}

// list returns a field that holds strings, or nothing if there are none.
func list(field string, items []string) string {
	const longest = 80
	if len(items) == 0 {
		return ""
	}
	quoted := make([]string, len(items))
	for i, item := range items {
		quoted[i] = literal.String.Quote(item)
	}
	line := strings.Join(quoted, ", ")
	if len(line) > longest {
		line = "\n" + strings.Join(quoted, ",\n") + ",\n"
	}
	return field + ": [" + line + "]\n"
}
