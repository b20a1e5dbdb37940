package runner

import (
	"fmt"

	"evalgate/internal/fileset"
	"evalgate/schema"
)

// lineEndingHint points out CRLF in a changed task. A checkout that converts
// line endings changes tasks in a way that git diff does not show.
func lineEndingHint(suite *schema.Suite, changed []string) []string {
	for _, id := range changed {
		task := suite.Task(id)
		for _, files := range []fileset.Set{task.Setup, task.Expected, task.Hidden} {
			for _, name := range files.Paths() {
				if files[name].Data.Contains("\r\n") {
					return []string{fmt.Sprintf("%s of task %q has CRLF line endings; if git converted them, put `* -text` in %s/.gitattributes and check the tasks out again", name, id, schema.TasksDir)}
				}
			}
		}
	}
	return nil
}
