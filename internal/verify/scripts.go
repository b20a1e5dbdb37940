package verify

import (
	"bytes"
	"fmt"
	"path"
	"regexp"

	"evalgate/schema"
)

const maxFirstLine = 4 << 10

// checkScripts refuses a hidden script that a verifier runs and that was saved
// for Windows. It would fail every candidate, or pass them all, for no visible reason.
func checkScripts(task *schema.Task, command schema.Command) error {
	for _, name := range task.Hidden.Paths() {
		first, _, _ := bytes.Cut([]byte(task.Hidden[name].Data.Head(maxFirstLine)), []byte("\n"))
		first, marked := bytes.CutPrefix(first, []byte("\ufeff"))
		if !marked && !bytes.HasSuffix(first, []byte("\r")) {
			continue
		}
		// Interpreters other than shells take such a file, unless they are found by its #! line.
		runner := `(^|[;&|\n])\s*['"]?`
		if ext := path.Ext(name); ext == ".sh" || ext == ".bash" {
			runner += `((\S*/)?(sh|bash|dash|zsh|source|\.)( -[a-mo-z]+)* ['"]?)?`
		} else if !bytes.HasPrefix(first, []byte("#!")) {
			continue
		}
		if !regexp.MustCompile(runner + `(\./)?` + regexp.QuoteMeta(name) + `($|[\s'";&|])`).MatchString(command.String()) {
			continue
		}
		if marked {
			return fmt.Errorf("the script %s starts with a byte order mark, so it cannot be run; save it as UTF-8 without one", name)
		}
		return fmt.Errorf("the script %s has CRLF line endings, so it cannot be run; save it with LF, and put `* -text` in %s/.gitattributes so that git keeps them", name, schema.TasksDir)
	}
	return nil
}
