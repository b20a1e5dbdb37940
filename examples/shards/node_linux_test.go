//go:build integration

package shards_test

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// A node does a kubelet's part: it runs pods under podman and reports how they ended.
type node struct {
	*cluster
	image, volume, config string
	seen                  map[string]bool
}

type pod struct {
	Metadata struct {
		Name        string
		Annotations map[string]string
	}
	Spec struct {
		SecurityContext struct{ RunAsUser, RunAsGroup int }
		Containers      []struct {
			Name, WorkingDir string
			Command          []string
			Env              []struct {
				Name, Value string
				ValueFrom   struct{ FieldRef struct{ FieldPath string } }
			}
			VolumeMounts []struct{ MountPath, SubPath, SubPathExpr string }
		}
	}

	process *exec.Cmd
	output  strings.Builder
}

func (p *pod) index() string {
	return p.Metadata.Annotations["batch.kubernetes.io/job-completion-index"]
}

// Machines that are containers themselves need runc, and limits within their own.
const containersConf = `[containers]
default_ulimits = ["nofile=1024:1024", "nproc=1024:1024"]
[engine]
runtime = "runc"
`

// newNode makes an image of root and busybox. It stands in for the one that the pods name.
func newNode(c *cluster, root string) *node {
	n := &node{c, "localhost/evalgate-shards-" + strings.ToLower(rand.Text()), c.TempDir(), filepath.Join(c.dir, "containers.conf"), map[string]bool{}}
	write(c.T, n.config, containersConf)
	busybox, err := exec.LookPath("busybox")
	must(c.T, err)
	write(c.T, filepath.Join(root, "bin/busybox"), read(c.T, busybox))
	for _, name := range []string{"sh", "expr", "sleep"} {
		must(c.T, os.Symlink("busybox", filepath.Join(root, "bin", name)))
	}
	tmp, archive := filepath.Join(root, "tmp"), filepath.Join(c.dir, "image.tar")
	must(c.T, os.Mkdir(tmp, 0o755))
	must(c.T, os.Chmod(tmp, os.ModeSticky|0o777))
	run(c.T, exec.Command("tar", "-C", root, "--mode=a+rX", "-cf", archive, "."))
	run(c.T, n.podman("import", "--change=ENV PATH=/bin", archive, n.image))
	c.Cleanup(func() {
		// Without root, what a pod wrote belongs to a user that only a container can act for.
		run(c.T, n.podman("run", "--rm", "--pull=never", "--network=none", "--volume="+n.volume+":/v", n.image, "sh", "-c", "busybox rm -rf /v/*"))
		run(c.T, n.podman("rmi", "--force", n.image))
	})
	return n
}

func (n *node) podman(args ...string) *exec.Cmd {
	cmd := exec.Command("podman", args...)
	cmd.Env = append(os.Environ(), "CONTAINERS_CONF="+n.config)
	return cmd
}

// next waits for count pods that have not been run.
func (n *node) next(count int) (fresh []*pod) {
	await(n.T, fmt.Sprint(count, " pods"), func() bool {
		var list struct{ Items []*pod }
		must(n.T, json.Unmarshal([]byte(n.kubectl("get", "pods", "--output=json")), &list))
		for _, p := range list.Items {
			if !n.seen[p.Metadata.Name] {
				n.seen[p.Metadata.Name], fresh = true, append(fresh, p)
			}
		}
		return len(fresh) >= count
	})
	if len(fresh) != count {
		n.Fatalf("the controller made %d pods; want %d", len(fresh), count)
	}
	return fresh
}

// launch starts the pod's command, with its user, variables and mounts. flags go to podman.
func (n *node) launch(p *pod, flags ...string) {
	c, user := p.Spec.Containers[0], p.Spec.SecurityContext
	args := append([]string{
		"run", "--rm", "--pull=never", "--network=none", "--cap-drop=ALL", "--security-opt=no-new-privileges",
		"--name=" + p.Metadata.Name, "--workdir=" + c.WorkingDir, fmt.Sprintf("--user=%d:%d", user.RunAsUser, user.RunAsGroup),
	}, flags...)
	var references []string
	for _, v := range c.Env {
		if key, ok := strings.CutPrefix(v.ValueFrom.FieldRef.FieldPath, "metadata.annotations['"); ok {
			v.Value = p.Metadata.Annotations[strings.TrimSuffix(key, "']")]
		}
		args, references = append(args, "--env="+v.Name+"="+v.Value), append(references, "$("+v.Name+")", v.Value)
	}
	expand := strings.NewReplacer(append(references, "$$", "$")...).Replace
	for _, m := range c.VolumeMounts {
		dir := filepath.Join(n.volume, m.SubPath+expand(m.SubPathExpr))
		must(n.T, os.MkdirAll(dir, 0o755))
		must(n.T, os.Chmod(dir, 0o777))
		args = append(args, "--volume="+dir+":"+m.MountPath)
	}
	args = append(args, n.image)
	for _, word := range c.Command {
		args = append(args, expand(word))
	}
	p.process = n.podman(args...)
	p.process.Stdout, p.process.Stderr = &p.output, &p.output
	must(n.T, p.process.Start())
	n.Cleanup(func() { _ = n.podman("rm", "--force", "--time=0", p.Metadata.Name).Run() }) // it is gone unless the test failed
}

// finish waits for the pod to exit with code, and tells the API server.
func (n *node) finish(p *pod, code int) {
	n.Helper()
	if err := p.process.Wait(); p.process.ProcessState.ExitCode() != code {
		n.Fatalf("pod %s ended with %v; want exit status %d\n%s", p.Metadata.Name, err, code, &p.output)
	}
	phase := "Failed"
	if code == 0 {
		phase = "Succeeded"
	}
	n.kubectl("patch", "pod", p.Metadata.Name, "--subresource=status", "--type=merge", "--patch", fmt.Sprintf(
		`{"status": {"phase": %q, "containerStatuses": [{"name": %q, "state": {"terminated": {"exitCode": %d}}}]}}`,
		phase, p.Spec.Containers[0].Name, code))
}

// journal returns the finished trials of the shard with this index, a line each.
func (n *node) journal(index string) string {
	var all strings.Builder
	files, _ := filepath.Glob(filepath.Join(n.volume, "journal-"+index, "runs/*/trials.jsonl"))
	for _, name := range files {
		all.WriteString(read(n.T, name))
	}
	return all.String()
}
