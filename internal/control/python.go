package control

import (
	"cmp"
	_ "embed"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"evalgate/internal/fileset"
	"evalgate/internal/workspace"
	"evalgate/schema"
)

//go:embed sitecustomize.py
var siteCustomize []byte

// pythonFolder holds sitecustomize.py, at the top of a stage.
const pythonFolder = ".evalgate-python"

// redirectsPython reports whether a harness is sure to keep the PYTHONPATH that redirectPython gives it.
// The pytest preset cannot start without.
func redirectsPython(h *schema.Harness) bool {
	return h != nil && (h.Preset == "pytest" || h.Preset == "inspect" && h.Run.String() == "")
}

// redirectPython has a harness's Python import from the stage in dir what it would from the work tree.
// It returns the candidate's vars, with those that do so.
func (c *Control) redirectPython(dir string) (map[string]string, error) {
	// The path is relative, so that the candidate's digest is the same in any stage.
	up := fileset.Relative(c.source.Suite.Root, "/")
	own := cmp.Or(c.source.Spec.Vars["PYTHONPATH"], os.Getenv("PYTHONPATH"))
	vars := map[string]string{}
	maps.Copy(vars, c.source.Spec.Vars)
	vars["PYTHONPATH"] = strings.TrimSuffix("$EVALGATE_ROOT/"+filepath.Join(up, pythonFolder)+":"+own, ":")
	vars["EVALGATE_WORK_TREE"] = c.top
	vars["UV_NO_SYNC"] = "1" // or uv run would install the stage in the environment that both sides share
	hook := fileset.Set{pythonFolder + "/sitecustomize.py": {Data: fileset.Bytes(siteCustomize)}}
	return vars, workspace.Dir(dir).Put(hook)
}
