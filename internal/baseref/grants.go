package baseref

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"path/filepath"
	"slices"

	"evalgate/gate"
	"evalgate/internal/fileset"
	"evalgate/internal/text"
	"evalgate/internal/verify"
	"evalgate/schema"
)

// A grant is something beyond a trial's own files that a task can ask for.
type grant struct {
	what string // completes "the task would ..."
	key  string // tells apart the grants that are worded alike
}

// usualJudge sends a vendor's key to where the environment says that it belongs.
func usualJudge(api string) grant {
	access := schema.JudgeAccess{API: api}
	return judgeGrant(access.KeyEnv(), access)
}

// checkGrants holds the tasks that the ref lacks to what its own tasks are granted.
func (r *review) checkGrants() {
	known := map[string]bool{}
	granted := map[grant]bool{usualJudge(""): true, usualJudge(schema.AnthropicAPI): true}
	for _, t := range r.Suite.Tasks {
		known[t.Digest] = true
	}
	added := slices.DeleteFunc(slices.Clone(r.now.Tasks), func(t *schema.Task) bool { return known[t.Digest] })
	if len(added) == 0 {
		return
	}
	for _, t := range r.Suite.Tasks {
		for _, g := range r.grants(t) {
			granted[g] = true
		}
	}
	for _, t := range added {
		for _, g := range r.grants(t) {
			if !granted[g] {
				r.add(gate.SandboxWidened, t.ID, gate.Facts{Name: "the task", Reason: "would " + g.what})
			}
		}
	}
}

func (r *review) grants(t *schema.Task) (grants []grant) {
	switch {
	case t.Harbor != nil && t.Harbor.Network: // as such tasks do by default
		grants = append(grants, grant{what: "use the network in its container"})
	case t.Harbor == nil && verify.UsesNetwork(t):
		grants = append(grants, grant{"run a verifier with the network open", t.Digest})
	}
	if t.Prepare.UsesNetwork() {
		grants = append(grants, grant{"run prepare with the network open", t.Digest})
	}
	for _, name := range t.Prepare.Secrets() {
		grants = append(grants, grant{"give $" + name + " to prepare", t.Digest})
	}
	switch {
	case t.Image != nil && t.Image.Context != nil:
		grants = append(grants, grant{what: "build an image, with the network open"})
	case t.Image != nil:
		grants = append(grants, grant{what: "run in the image " + t.Image.Ref})
	}
	if t.Repo != nil && !r.holds(t.Repo.Path) {
		grants = append(grants, grant{what: fmt.Sprintf("read the repository %q", t.Repo.Path)})
	}
	for _, v := range t.Verifiers {
		for _, name := range v.Secrets() {
			grants = append(grants, grant{"give $" + name + " to a verifier's command", t.Digest})
		}
		for _, name := range v.JudgeSecrets() {
			grants = append(grants, judgeGrant(name, v.JudgeAccess()))
		}
	}
	return slices.Compact(grants)
}

func judgeGrant(variable string, access schema.JudgeAccess) grant {
	host := "" // the rest of a URL can hold credentials
	if parsed, err := url.Parse(access.BaseURL); err == nil {
		host = parsed.Host
	}
	// A gateway may route by a header.
	route := fmt.Sprintf("%t %q %q", access.API == schema.AnthropicAPI, access.BaseURL, access.Headers)
	return grant{fmt.Sprintf("send $%s to a judge at %s", variable, cmp.Or(host, "the default endpoint")), route}
}

// holds reports whether dir is a folder of the repository under review, and not of one that lies inside it.
func (r *review) holds(dir string) bool {
	dir, err := filepath.EvalSymlinks(dir)
	for ; err == nil && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if fileset.Exists(filepath.Join(dir, ".git")) {
			return dir == r.listing.Top
		}
	}
	return false
}

// checkVars lets a change vary the candidate's variables, but for those that
// choose its program or say where its keys are sent.
func (r *review) checkVars(field string, was, now *schema.Candidate) {
	guarded := slices.Concat(was.Secrets(), now.Secrets(), []string{"PATH"})
	for _, name := range slices.Compact(slices.Sorted(slices.Values(guarded))) {
		if now.Vars[name] != was.Vars[name] {
			r.loosened("", field+"vars."+name, "was changed, which can swap the agent or send its keys elsewhere")
		}
	}
}

// checkPrepare lets a change vary how the agent is built, unless that is done with the network or a secret.
func (r *review) checkPrepare(field string, was, now *schema.Prepare) {
	gained := missingFrom(was.Secrets(), now.Secrets())
	switch {
	case gained != nil:
		r.widened(field+".env", "gained %s", text.Some(gained))
	case now.UsesNetwork() && !was.UsesNetwork():
		r.widened(field, "would run `%s` with the network open", now.Run)
	case (now.UsesNetwork() || len(now.Secrets()) > 0) && now.Run.String() != was.Run.String():
		r.widened(field, "has the network or a secret, and was changed from `%s` to `%s`", was.Run, now.Run)
	}
}

func (r *review) checkInvariants() {
	was, now := r.Suite.Invariants, r.now.Invariants
	for _, name := range slices.Sorted(maps.Keys(was)) {
		invariant := fmt.Sprintf("invariant %q", name)
		kept, ok := now[name]
		switch {
		case !ok:
			r.loosened("", invariant, "was dropped")
		case kept.Run.String() != was[name].Run.String():
			r.loosened("", invariant, "was changed from `%s` to `%s`", was[name].Run, kept.Run)
		case kept.Timeout.Duration > was[name].Timeout.Duration:
			r.loosened("", "the timeout of "+invariant, "was raised from %v to %v", was[name].Timeout, kept.Timeout)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(now)) {
		if _, ok := was[name]; !ok {
			r.loosened("", fmt.Sprintf("invariant %q", name),
				"was added: `%s` would run outside the sandbox, with every secret", now[name].Run)
		}
	}
}
