package schema

// A Repo is a commit of a local git repository that a task starts from.
type Repo struct {
	Path   string `json:"path"` // absolute once the task is loaded
	Commit string `json:"commit"`
}
