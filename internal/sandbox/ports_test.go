package sandbox

import (
	"io"
	"net"
	"testing"
)

const serveOnce = `
import socket
server = socket.socket()
server.bind(("127.0.0.1", 80))
server.listen()
server.accept()[0].close()
print("served")
`

func TestConformancePrivateLoopback(t *testing.T) {
	each(t, func(t *testing.T, b backend) {
		if !b.namespaces {
			t.Skip("it takes a network namespace")
		}
		one, other := newFixture(t, "/tmp").open(b, Policy{}), newFixture(t, "/tmp").open(b, Policy{})
		held := must(other.Cell.(Ports).Listen(80))
		defer held.Close()
		connect := `import socket; print("errno", socket.socket().connect_ex(("127.0.0.1", 80)))`
		other.succeed(commandIn(other.dir, python(), "-S", "-c", connect), "errno 0")
		one.succeed(commandIn(one.dir, python(), "-S", "-c", connect), "errno 111")
		for range 2 { // the second finds the port free again
			go eventually(func() bool { return visit(one.Cell.(Ports).Dial(80)) })
			one.succeed(commandIn(one.dir, python(), "-S", "-c", serveOnce), "served")
		}
	})
}

func visit(conn net.Conn, err error) bool {
	if err == nil {
		_, _ = io.Copy(io.Discard, conn)
		_ = conn.Close()
	}
	return err == nil
}

func TestConformanceAnnex(t *testing.T) {
	each(t, func(t *testing.T, b backend) {
		if b.container {
			t.Skip("a container has no annex")
		}
		for _, place := range places {
			f := newFixture(t, place)
			f.write("state", Annex("cells/0")+"/a/file")
			c, dir := f.open(b, Policy{}), f.path(Annex("cells/0")+"/a")
			reader := c.shell("cat " + dir + "/file; if touch " + dir + "/new; then exit 1; fi")
			reader.Read = []string{dir}
			for range 2 {
				c.succeed(c.shell("cat "+dir+"/file || echo closed"), "closed")
				c.succeed(reader, "state")
			}
		}
	})
}
