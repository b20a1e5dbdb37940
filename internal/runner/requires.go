package runner

import (
	"fmt"
	"os/exec"

	"evalgate/gate"
	"evalgate/schema"
)

// CheckRequirements returns an error for each program that a task requires and PATH lacks.
func CheckRequirements(tasks []*schema.Task) error {
	var problems schema.Problems
	checked := map[string]bool{}
	for _, task := range tasks {
		for _, program := range task.Requires {
			if checked[program] || task.Image != nil { // an image is searched once it is ready
				continue
			}
			checked[program] = true
			if _, err := exec.LookPath(program); err != nil {
				problems = append(problems, schema.Problem{Pos: task.Pos, Message: fmt.Sprintf("task %q requires %q, which is not on PATH; install it", task.ID, program)})
			}
		}
	}
	if problems != nil {
		return problems
	}
	return nil
}

func (c Config) quarantined(t *schema.Task) bool { return gate.Quarantined(c.Suite.Gate, t) }

func (c Config) splitQuarantined(tasks []*schema.Task) (blocking, quarantined []*schema.Task) {
	for _, t := range tasks {
		if c.quarantined(t) {
			quarantined = append(quarantined, t)
		} else {
			blocking = append(blocking, t)
		}
	}
	return blocking, quarantined
}
