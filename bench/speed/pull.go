package main

import (
	"fmt"
	"slices"
)

// git runs in dir, apart from the user's settings.
func (b *bench) git(dir string, args ...string) {
	cmd := command(dir, "git", append([]string{"-c", "user.name=speed", "-c", "user.email=speed@example.com"}, args...)...)
	cmd.Env = append(cmd.Environ(), "GIT_CONFIG_GLOBAL=/dev/null")
	b.time(cmd)
}

// commit commits all of dir, to a new repository's main branch if it has none.
func (b *bench) commit(dir, subject string) {
	b.git(dir, "init", "-q", "--initial-branch=main")
	b.git(dir, "add", "-A")
	b.git(dir, "-c", "gc.auto=0", "commit", "-qm", subject)
}

const (
	brokenTask = "quiz/t00000"
	culprit    = "Break a task"
)

// brokenBranch returns a quiz of n rows with a baseline on main, on a branch of which one commit breaks a task.
func (b *bench) brokenBranch(n, commits int) string {
	dir := b.quiz("pull", n, byAnswer, "")
	b.once(dir, "baseline", "update", jobs)
	b.commit(dir, "Start")
	b.git(dir, "checkout", "-qb", "change")
	for i := range commits {
		subject := "Edit a note"
		b.write(answer(i), dir, "agent", "note.txt")
		if i == commits/3 {
			subject = culprit
			b.write(`[ "$EVALGATE_TASK_ID" != `+brokenTask+` ] || EVALGATE_TASK_ID=wrong`+"\n"+quizAgent, dir, "agent", "run.sh")
		}
		b.commit(dir, subject)
	}
	return dir
}

// pullRequest follows a change from the gate that blocks it to the commit at fault.
func (b *bench) pullRequest() {
	const regression = 1
	for _, size := range []struct{ tasks, commits int }{{b.small, b.small}, {b.medium, b.commits}} {
		dir := b.brokenBranch(size.tasks, size.commits)
		gate := []string{"gate", "--base=main", "--format=json", jobs}
		for _, step := range []struct {
			label string
			args  []string
			code  int
			want  []string
		}{
			{"`gate --base` with a control", gate, regression, []string{`"task_below_control"`, `"trials_reused": 0`}},
			{"`gate --base --task`", slices.Concat(gate, []string{"--task", brokenTask}), regression, []string{`"part"`}},
			{"`gate --base --reuse`", slices.Concat(gate, []string{"--reuse"}), regression, []string{`"trials_run": 0`}},
			{"`runs`", []string{"runs"}, 0, []string{"baseline update", "regression"}},
			{"`show --versus`", []string{"show", "--versus", "--task", brokenTask}, 0, []string{"failing | wrong"}},
			{"`show --format html` of that gate", []string{"show", "--format=html"}, 0, []string{brokenTask, "wrong"}},
			{
				fmt.Sprintf("`bisect` of %s commits", count(size.commits)),
				[]string{"bisect", "--base=main", "--task", brokenTask}, 0, []string{"FOUND", culprit, "agent/run.sh"},
			},
		} {
			u := b.time(b.call(dir, step.args...), step.code)
			b.expect(step.want...)
			b.took(fmt.Sprintf("%s, %s tasks", step.label, count(size.tasks)), u)
		}
	}
}
