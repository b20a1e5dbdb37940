package load

import (
	"testing"

	"evalgate/schema"
)

const dockerfile = "FROM scratch\n"

func TestImageDefaultsAndOverrides(t *testing.T) {
	suite := tree{
		schema.SuiteFile: head + `image: "python:3.12"`, "tasks/u/env/Containerfile": dockerfile,
		"tasks/u/task.cue": goal + verifies + `image: {build: "env", cpus: 0.5}`,
	}.load(t)
	shared, own := suite.Task("t").Image, suite.Task("u").Image
	equal(t, "the suite's", []any{shared.Ref, shared.CPUs, shared.MemoryMB, shared.Processes}, []any{"python:3.12", 2.0, int64(4096), 1024})
	equal(t, "the task's", []any{own.Context[schema.Dockerfile].Data.String(), own.CPUs, own.MemoryMB},
		[]any{dockerfile, 0.5, int64(4096)})
	equal(t, "AllImages", []bool{suite.AllImages(), tree{}.load(t).AllImages()}, []bool{true, false})
}

// distinctDigests checks that task t has another digest in each tree, and the same one in a copy.
func distinctDigests(t *testing.T, trees map[string]tree) {
	t.Helper()
	seen := map[string]string{}
	for name, files := range trees {
		digest := files.load(t).Task("t").Digest
		if other, taken := seen[digest]; taken {
			t.Errorf("%q and %q have the same digest", name, other)
		}
		seen[digest] = name
		equal(t, name+" in another folder", files.load(t).Task("t").Digest, digest)
	}
}

func TestImageIsDigested(t *testing.T) {
	own, shared := goal+verifies+`image: build: "env"`, head+`image: build: "env"`
	distinctDigests(t, map[string]tree{
		"none":                  {},
		"a reference":           {taskFile: goal + verifies + `image: "a"`},
		"a limit":               {taskFile: goal + verifies + `image: {ref: "a", cpus: 1}`},
		"a build":               {taskFile: own, "tasks/t/env/Dockerfile": dockerfile},
		"its context":           {taskFile: own, "tasks/t/env/Dockerfile": dockerfile, "tasks/t/env/data": "1"},
		"the suite's":           {schema.SuiteFile: head + `image: "a"`},
		"the suite's other":     {schema.SuiteFile: head + `image: "b"`},
		"the suite's limit":     {schema.SuiteFile: head + `image: {ref: "a", memory_mb: 64}`},
		"the suite's build":     {schema.SuiteFile: shared, "env/Dockerfile": dockerfile},
		"the suite's context":   {schema.SuiteFile: shared, "env/Dockerfile": dockerfile, "env/data": "1"},
		"the suite's file only": {schema.SuiteFile: head + `image: build: "Dockerfile"`, "Dockerfile": dockerfile},
	})
}

func TestSuiteImageStaysOutOfTheCache(t *testing.T) {
	loader := Loader{Root: tree{schema.SuiteFile: head + `image: "a"`}.write(t), Cache: &Cache{}}
	suite, err := loader.Load()
	must(t, err)
	cached, _ := loader.Cache.recall(suite.Path("tasks/t"))
	equal(t, "the cached task's image", cached.task.Image, nil)
}

func TestImageMistakes(t *testing.T) {
	for image, want := range map[string]string{
		`"--privileged"`:          "want an image's reference",
		`{ref: "a", memroy: 1}`:   `unknown field "memroy"`,
		`{cpus: 1}`:               "exactly one of ref and build",
		`{ref: "a", build: "b"}`:  "exactly one of ref and build",
		`{build: "."}`:            "would put the answers in the build context",
		`{build: "../.."}`:        "would put the answers in the build context",
		`{build: "nowhere"}`:      "no such file",
		`{build: "buggy"}`:        "holds no Dockerfile",
		`{ref: "a", memory_mb:0}`: "image.memory_mb: invalid value 0",
	} {
		_, err := (&Loader{Root: tree{taskFile: goal + verifies + "image: " + image, "tasks/t/buggy/a": "a"}.write(t)}).Load()
		wantError(t, err, want)
	}
}
