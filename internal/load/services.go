package load

import (
	"crypto/sha256"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"cuelang.org/go/cue"

	"evalgate/internal/cuefile"
	"evalgate/internal/privacy"
	"evalgate/schema"
)

// serviceName is what makes a variable's name of its own. One that ended in _dir could stand for another's folder.
var serviceName = regexp.MustCompile(`^[a-z][a-z0-9_]*$`)

func (c *checker) checkServiceNames(user cue.Value, services schema.Services) {
	for _, name := range services.Names() {
		at := c.Pos(cuefile.Field(user, name).Pos())
		if !serviceName.MatchString(name) || strings.HasSuffix(name, "_dir") {
			c.Addf(at, "service %q: the name is used for a variable; keep to small letters, digits and _, "+
				"start with a letter, and do not end with _dir", name)
		}
	}
}

// loadServices reads the files of the services that user declares in dir, and returns the paths that it read.
func (c *checker) loadServices(user cue.Value, services *schema.Services, dir string) (sources []string) {
	if len(*services) == 0 || len(c.Problems) > 0 {
		return nil
	}
	c.checkServiceNames(user, *services)
	read, err := services.Read(dir)
	if err != nil {
		c.Addf(c.Pos(user.Pos()), "%v; paths are relative to the folder that declares the service", err)
	}
	*services = read
	for _, service := range read {
		for _, file := range service.Files {
			sources = append(sources, filepath.Join(dir, file))
		}
	}
	return sources
}

// applyServices gives each task the services that the suite declares at user, digest
// and all, but for those that it has by the same name. Tasks are copied, since a Cache may hold them.
func (c *checker) applyServices(user cue.Value, s *schema.Suite) {
	s.Sources = append(s.Sources, c.loadServices(user, &s.Services, c.Root)...)
	for _, name := range s.Services.Names() {
		authored, err := authoredJSON(name, cuefile.Field(user, name))
		if err != nil {
			return // validation has reported it
		}
		h := sha256.New()
		h.Write(authored)
		schema.Services{name: s.Services[name]}.Hash(h)
		for i, task := range s.Tasks {
			if _, own := task.Services[name]; own {
				continue
			}
			t := inheriting(task, h.Sum([]byte(task.Digest)))
			t.Services = schema.Services{name: s.Services[name]}
			maps.Copy(t.Services, task.Services)
			s.Tasks[i] = t
		}
	}
	for _, task := range s.Tasks {
		if task.Image != nil && len(task.Services) > 0 {
			c.Addf(task.Pos, "task %q has services and an image, which do not work together; drop one", task.ID)
		}
	}
}

// checkOwnServices validates a candidate's services, and adds their files to its own.
func (c *checker) checkOwnServices(user cue.Value, name string, suite *schema.Suite, candidate *schema.Candidate) {
	at := c.Pos(user.Pos())
	if candidate.Builtin != "" && len(candidate.Services) > 0 {
		c.Addf(at, "%s: a built-in has no services; move them to the suite or a task", name)
	}
	c.checkServiceNames(user, candidate.Services)
	for _, service := range candidate.Services.Names() {
		for _, task := range suite.Tasks {
			if _, taken := task.Services[service]; taken {
				c.Addf(at, "%s: task %q has a service %q too; rename one", name, task.ID, service)
				break
			}
		}
		for _, file := range candidate.Services[service].Files {
			if privacy.Hides(suite)(suite.Path(file)) {
				c.Addf(at, "%s.services.%s.files: %q is private to the suite, so no candidate may see it; "+
					"keep the candidate's files in a folder of their own", name, service, file)
			}
			if !slices.Contains(candidate.Files, file) {
				candidate.Files = append(candidate.Files, file)
			}
		}
	}
}
