package schema

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"cuelang.org/go/cue"

	"evalgate/internal/fileset"
)

// Dockerfile is the file that an image's build context is built from.
const Dockerfile = "Dockerfile"

// An Image is the container that a task's commands run in. image.cue documents the fields.
type Image struct {
	Ref       string  `json:"ref"` // for a build, a name made from Context once it is loaded
	Build     string  `json:"build"`
	CPUs      float64 `json:"cpus"`
	MemoryMB  int64   `json:"memory_mb"`
	Processes int     `json:"processes"`

	BuildTimeout Duration    `json:"build_timeout"`
	Context      fileset.Set `json:"-"` // nil if Ref is not built
}

// UnmarshalJSON accepts a struct, or a reference that stands for one.
func (i *Image) UnmarshalJSON(data []byte) error {
	type fields Image
	if data[0] != '"' {
		return json.Unmarshal(data, (*fields)(i))
	}
	*i = defaultImage()
	return json.Unmarshal(data, &i.Ref)
}

func defaultImage() Image {
	type fields Image
	var i fields
	data, _ := definition("#ImageFields").MarshalJSON() // every field that it requires has a default
	_ = json.Unmarshal(data, &i)
	return Image(i)
}

// AllImages reports whether every task runs in a container.
func (s *Suite) AllImages() bool {
	return len(s.Tasks) > 0 && !slices.ContainsFunc(s.Tasks, func(t *Task) bool { return t.Image == nil })
}

// explainImage names the field at fault in an image, of which validation knows only that it fits neither form.
func (c *checker) explainImage(user cue.Value, name string) {
	if user.Kind() == cue.StructKind {
		c.explain(user, definition("#ImageFields"), name)
	}
}

// loadImage reads the build context of an image that is declared in dir, and returns the paths that it read.
func (c *checker) loadImage(image *Image, dir string, at Pos) (sources []string) {
	if image == nil {
		return nil
	}
	if (image.Ref == "") == (image.Build == "") {
		c.addf(at, "image: give exactly one of ref and build")
	}
	if image.Build == "" {
		return nil
	}
	source := filepath.Join(dir, image.Build)
	for _, answers := range []string{dir, filepath.Join(c.root, TasksDir)} {
		if strings.HasPrefix(answers+"/", source+"/") {
			c.addf(at, "image.build: %q would put the answers in the build context; name a Dockerfile, or a folder that holds only what the image needs", image.Build)
			return nil
		}
	}
	if err := image.readContext(source); err != nil {
		c.addf(at, "image.build: %v", err)
	}
	return []string{source}
}

// readContext loads a Dockerfile or its folder, and names the image after what it holds.
func (i *Image) readContext(source string) error {
	files, err := fileset.Read(source, ".")
	if err != nil {
		return err
	}
	if file, alone := files["."]; alone {
		files = fileset.Set{Dockerfile: file}
	}
	if _, found := files[Dockerfile]; !found {
		if files[Dockerfile], found = files["Containerfile"]; !found {
			return fmt.Errorf("%s/ holds no %s; add one", filepath.Base(source), Dockerfile)
		}
	}
	h := sha256.New()
	files.Hash(h)
	i.Context, i.Ref = files, fmt.Sprintf("localhost/evalgate-build:%.16x", h.Sum(nil))
	return nil
}

// applyImage gives the suite's image, which user declares, to each task that
// has none, digest and all. Tasks are copied, since a Cache may hold them.
func (c *checker) applyImage(user cue.Value, s *Suite) {
	if c.explainImage(user, "image"); s.Image == nil || len(c.problems) > 0 {
		return
	}
	s.Sources = append(s.Sources, c.loadImage(s.Image, c.root, c.pos(user.Pos()))...)
	authored, err := user.MarshalJSON()
	if err == nil {
		authored, err = canonicalJSON(map[string]json.RawMessage{"image": authored})
	}
	c.addCUE(err)
	for i, task := range s.Tasks {
		if task.Image == nil {
			t := *task
			t.Image, t.Digest = s.Image, fmt.Sprintf("sha256:%x", sha256.Sum256(fmt.Appendf(nil, "%s %s %s", t.Digest, authored, s.Image.Ref)))
			s.Tasks[i] = &t
		}
	}
}

// imageDir is the folder that a task's build is relative to.
func (t *taskLoader) imageDir() string { return cmp.Or(t.dir, t.root) }
