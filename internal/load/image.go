package load

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"path/filepath"

	"cuelang.org/go/cue"

	"evalgate/internal/cuefile"
	"evalgate/internal/fileset"
	"evalgate/schema"
)

func defaultImage() schema.Image {
	var i schema.Image
	data, _ := cuefile.Definition("#ImageFields").MarshalJSON() // every field that it requires has a default
	_ = json.Unmarshal(data, &i)
	return i
}

// explainImage names the field at fault in an image, of which validation knows only that it fits neither form.
func (c *checker) explainImage(user cue.Value, name string) {
	if user.Kind() == cue.StructKind {
		c.Explain(user, cuefile.Definition("#ImageFields"), name)
	}
}

// loadImage reads the build context of an image that is declared in dir, and returns the paths that it read.
func (c *checker) loadImage(image *schema.Image, dir string, at schema.Pos) (sources []string) {
	if image == nil {
		return nil
	}
	if image.CPUs == 0 { // it is written as a bare reference
		ref := image.Ref
		*image = defaultImage()
		image.Ref = ref
	}
	if (image.Ref == "") == (image.Build == "") {
		c.Addf(at, "image: give exactly one of ref and build")
	}
	if image.Build == "" {
		return nil
	}
	source := filepath.Join(dir, image.Build)
	for _, answers := range []string{dir, filepath.Join(c.Root, schema.TasksDir)} {
		if fileset.Within(answers, source) {
			c.Addf(at, "image.build: %q would put the answers in the build context; name a Dockerfile, "+
				"or a folder that holds only what the image needs", image.Build)
			return nil
		}
	}
	if err := readContext(image, source); err != nil {
		c.Addf(at, "image.build: %v", err)
	}
	return []string{source}
}

// readContext loads a Dockerfile or its folder, and names the image after what it holds.
func readContext(i *schema.Image, source string) error {
	files, err := fileset.Read(source, ".")
	if err != nil {
		return err
	}
	if file, alone := files["."]; alone {
		files = fileset.Set{schema.Dockerfile: file}
	}
	if _, found := files[schema.Dockerfile]; !found {
		if files[schema.Dockerfile], found = files["Containerfile"]; !found {
			return fmt.Errorf("%s/ holds no %s; add one", filepath.Base(source), schema.Dockerfile)
		}
	}
	h := sha256.New()
	files.Hash(h)
	i.Context, i.Ref = files, fmt.Sprintf("localhost/evalgate-build:%.16x", h.Sum(nil))
	return nil
}

// applyImage gives the suite's image, which user declares, to each task that
// has none, digest and all. Tasks are copied, since a Cache may hold them.
func (c *checker) applyImage(user cue.Value, s *schema.Suite) {
	if c.explainImage(user, "image"); s.Image == nil || len(c.Problems) > 0 {
		return
	}
	s.Sources = append(s.Sources, c.loadImage(s.Image, c.Root, c.Pos(user.Pos()))...)
	authored, err := authoredJSON("image", user)
	c.AddCUE(err)
	for i, task := range s.Tasks {
		if task.Image == nil {
			s.Tasks[i] = inheriting(task, fmt.Appendf(nil, "%s %s %s", task.Digest, authored, s.Image.Ref))
			s.Tasks[i].Image = s.Image
		}
	}
}

// imageDir is the folder that a task's build is relative to.
func (t *taskLoader) imageDir() string { return cmp.Or(t.dir, t.Root) }
