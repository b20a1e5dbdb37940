package baseref

import (
	"maps"
	"path"
	"slices"
	"strings"

	"evalgate/internal/fileset"
	"evalgate/internal/text"
	"evalgate/schema"
)

// checkLay looks for starting files that the ref's candidate lays its own over,
// and this one does not. A task from an older commit would then hand the agent
// the very skill or prompt that the change takes from it.
func (r *review) checkLay(field string, was, now *schema.Candidate) {
	if len(was.Lay.Workspace) == 0 {
		return
	}
	before := layout{was.Lay.Workspace, r.had}
	after := layout{now.Lay.Workspace, func(name string) bool { return fileset.Exists(r.now.Path(name)) }}
	uncovered := map[string]bool{}
	for _, t := range r.now.Tasks {
		solved := t.Solved()
		for name := range t.Setup {
			if !uncovered[name] && before.covers(name, solved) && !after.covers(name, solved) {
				uncovered[name] = true
			}
		}
	}
	if len(uncovered) > 0 {
		r.loosened("", field+"lay", "no longer covers %s, so tasks would supply their own",
			text.Some(slices.Sorted(maps.Keys(uncovered))))
	}
}

// A layout is what a candidate lays in the workspace.
type layout struct {
	laid map[string]schema.Laid
	has  func(name string) bool // whether there is a file or folder at this path from the suite's folder
}

// covers reports whether a starting file is replaced, in a task whose reference solution changes solved.
func (l layout) covers(name string, solved []string) bool {
	for at := name; at != "."; at = path.Dir(at) {
		if _, named := l.laid[at]; named {
			return true
		}
	}
	// A folder at "." replaces only what it holds, less the folders that the solution works in.
	source := l.laid["."].Source
	for at := name; at != "." && source != ""; at = path.Dir(at) {
		workedIn := slices.ContainsFunc(solved, func(file string) bool { return fileset.Within(file, at) })
		if (at == name || !workedIn) && l.has(path.Join(source, at)) {
			return true
		}
	}
	return false
}

// had reports whether the ref has a file or folder at this path from the suite's folder.
func (r *review) had(name string) bool {
	name = fileset.Relative(r.listing.Top, r.now.Path(name))
	_, isFile := slices.BinarySearch(r.listing.Held, name)
	i, _ := slices.BinarySearch(r.listing.Held, name+"/")
	return isFile || i < len(r.listing.Held) && strings.HasPrefix(r.listing.Held[i], name+"/")
}
