//go:build integration

package shards_test

import (
	"cmp"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
	"time"
)

// A cluster is etcd, an API server and a controller manager, on loopback. It has no node.
type cluster struct {
	*testing.T
	bin, dir string
}

const kubeconfig = `apiVersion: v1
kind: Config
current-context: test
contexts: [{name: test, context: {cluster: test, user: test}}]
clusters: [{name: test, cluster: {server: "https://127.0.0.1:%s", certificate-authority: apiserver.crt}}]
users: [{name: test, user: {token: %q}}]
`

// startCluster returns at once; ready waits for it.
func startCluster(t *testing.T) *cluster {
	cache, err := os.UserCacheDir()
	must(t, err)
	c := &cluster{t, filepath.Join(cmp.Or(os.Getenv("EVALGATE_TEST_KUBERNETES"), filepath.Join(cache, "evalgate/kubernetes")), "bin"), t.TempDir()}
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	der, err := x509.MarshalECPrivateKey(key)
	must(t, err)
	ports, token := freePorts(t, 3), rand.Text()
	write(t, filepath.Join(c.dir, "accounts.key"), string(pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: der})))
	write(t, filepath.Join(c.dir, "tokens.csv"), token+",test,test,system:masters\n")
	write(t, filepath.Join(c.dir, "kubeconfig"), fmt.Sprintf(kubeconfig, ports[0], token))
	etcd, peer := "http://127.0.0.1:"+ports[1], "http://127.0.0.1:"+ports[2]
	c.start("etcd", "--data-dir=data", "--listen-client-urls="+etcd, "--advertise-client-urls="+etcd,
		"--listen-peer-urls="+peer, "--initial-advertise-peer-urls="+peer, "--initial-cluster=default="+peer)
	c.start("kube-apiserver", "--etcd-servers="+etcd, "--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", "--secure-port="+ports[0],
		"--endpoint-reconciler-type=none", "--cert-dir=.", "--token-auth-file=tokens.csv", "--authorization-mode=RBAC",
		"--service-cluster-ip-range=10.0.0.0/24", "--service-account-issuer=https://127.0.0.1",
		"--service-account-key-file=accounts.key", "--service-account-signing-key-file=accounts.key")
	return c
}

// ready starts the controllers, and holds pods to the strictest security standard.
func (c *cluster) ready() {
	answers := func(args ...string) func() bool { return func() bool { return c.command(args...).Run() == nil } }
	await(c.T, "the API server", answers("get", "namespace", "default"))
	c.start("kube-controller-manager", "--kubeconfig=kubeconfig", "--secure-port=0", "--leader-elect=false",
		"--controllers=job-controller,serviceaccount-controller")
	c.kubectl("label", "namespace", "default", "pod-security.kubernetes.io/enforce=restricted")
	await(c.T, "the controllers", answers("get", "serviceaccount", "default"))
}

func (c *cluster) start(name string, args ...string) {
	log, err := os.Create(filepath.Join(c.dir, name+".log"))
	must(c.T, err)
	defer log.Close()
	cmd := exec.CommandContext(c.Context(), filepath.Join(c.bin, name), args...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = c.dir, []string{"HOME=" + c.dir}, log, log
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	if err := cmd.Start(); err != nil {
		c.Fatalf("%v; run .ci/install/kubernetes", err)
	}
	c.Cleanup(func() {
		_ = cmd.Wait() // the test's context has killed it
		if printed := read(c.T, log.Name()); c.Failed() {
			c.Logf("%s ended with:\n%s", name, printed[max(len(printed)-1000, 0):])
		}
	})
}

func (c *cluster) command(args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(c.bin, "kubectl"), args...)
	cmd.Env = []string{"HOME=" + c.dir, "KUBECONFIG=" + filepath.Join(c.dir, "kubeconfig")}
	return cmd
}

func (c *cluster) kubectl(args ...string) string {
	c.Helper()
	return run(c.T, c.command(args...))
}

// ending waits for a Job as the manual does, and returns the reason for its end.
func (c *cluster) ending(job string) string {
	return c.kubectl("wait", "job/"+job, "--for=jsonpath={.status.conditions[0].status}=True", "--timeout=1m",
		"--output=jsonpath={.status.conditions[0].reason}")
}

func freePorts(t *testing.T, n int) (ports []string) {
	for range n {
		l, err := net.Listen("tcp", "127.0.0.1:0")
		must(t, err)
		defer l.Close()
		ports = append(ports, strconv.Itoa(l.Addr().(*net.TCPAddr).Port))
	}
	return ports
}

func await(t *testing.T, what string, done func() bool) {
	t.Helper()
	poll, deadline := time.Tick(300*time.Millisecond), time.After(90*time.Second)
	for !done() {
		select {
		case <-poll:
		case <-deadline:
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}
