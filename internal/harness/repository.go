package harness

import (
	"context"
	"fmt"
	"time"

	"evalgate/internal/fileset"
	"evalgate/internal/sandbox"
	"evalgate/internal/workspace"
)

// gitInit makes the same commit each time, with an identity so that the agent can commit too.
// All goes into one pack, since a file for each object would double the workspace.
const gitInit = `export GIT_CONFIG_NOSYSTEM=1 GIT_AUTHOR_DATE='2000-01-01T00:00:00Z' GIT_COMMITTER_DATE='2000-01-01T00:00:00Z'
git init -q -b main --template= && git config user.name evalgate && git config user.email evalgate@localhost &&
git config maintenance.auto false && git -c core.bigFileThreshold=1 -c pack.compression=1 add -A -f -- . "$@" &&
git commit -q --allow-empty -m 'Starting files' && git repack -adqn --window=0`

// A repository is the .git that a slot last made. Its index describes that slot's copy of the files.
type repository struct {
	of    *workspace.Node // the starting files
	owner *command
	files fileset.Set
}

// commit gives the workspace a repository in which all is committed.
func (t *episode) commit(ctx context.Context, owner *command) error {
	if err := t.work.Empty(".git"); err != nil {
		return err
	}
	dir := workspace.Dir(string(t.work) + "/.git")
	if last := t.slot.repository; last.of == t.start.tree && last.owner == owner {
		return dir.Fill(last.files)
	}
	if err := t.initRepository(ctx); err != nil {
		return err
	}
	if files, err := fileset.Read(string(dir), "."); err == nil { // one that is too large is made each time
		t.slot.repository = repository{t.start.tree, owner, files}
	}
	return nil
}

func (t *episode) initRepository(ctx context.Context) error {
	output := t.newCapture(maxOutputBytes)
	argv := []string{"/bin/sh", "-c", gitInit, "sh"}
	var ignored []byte
	for _, name := range t.start.outputs {
		argv = append(argv, ":(exclude,literal)"+name)
		ignored = fmt.Appendf(ignored, "/%s\n", name)
	}
	exit, err := t.run(ctx, sandbox.Command{Argv: argv, Timeout: 5 * time.Minute, Stdout: output})
	if err == nil && exit.Code != 0 {
		err = fmt.Errorf("git exited with status %d\n%s", exit.Code, output)
	}
	if err == nil && ignored != nil {
		err = t.work.Put(fileset.Set{".git/info/exclude": {Data: fileset.Bytes(ignored)}})
	}
	return err
}
