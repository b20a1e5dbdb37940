package harness

import (
	"context"
	"io"
	"net"
	"strconv"
	"sync"
)

// hostPorts is the machine's own loopback.
type hostPorts struct{}

func address(port int) string { return "127.0.0.1:" + strconv.Itoa(port) }

func (hostPorts) Listen(port int) (net.Listener, error) { return net.Listen("tcp", address(port)) }

func (hostPorts) Dial(port int) (net.Conn, error) { return net.Dial("tcp", address(port)) }

// takenPorts are those that services have been told, and may not listen on yet.
var takenPorts sync.Map

// reservePort listens on a port of the machine's that no other service has, until ctx ends.
func reservePort(ctx context.Context) (net.Listener, int, error) {
	for {
		listener, err := hostPorts{}.Listen(0)
		if err != nil {
			return nil, 0, err
		}
		port := listener.Addr().(*net.TCPAddr).Port
		if _, taken := takenPorts.LoadOrStore(port, true); !taken {
			context.AfterFunc(ctx, func() { takenPorts.Delete(port) })
			return listener, port, nil
		}
		_ = listener.Close()
	}
}

// forward joins each connection to listener with one that it dials, until listener is closed.
// Those that are open last until ctx ends.
func forward(ctx context.Context, listener net.Listener, dial func() (net.Conn, error)) {
	const most = 1024 // at once, so that no trial uses up evalgate's files
	open := make(chan struct{}, most)
	for {
		open <- struct{}{}
		from, err := listener.Accept()
		if err != nil {
			return
		}
		go func() {
			defer func() { <-open }()
			defer from.Close()
			if to, err := dial(); err == nil {
				defer to.Close()
				join(ctx, from, to)
			}
		}()
	}
}

// join copies both ways, and passes on the end of each.
func join(ctx context.Context, a, b net.Conn) {
	defer context.AfterFunc(ctx, func() { _, _ = a.Close(), b.Close() })()
	pass := func(to, from net.Conn) {
		_, _ = io.Copy(to, from) // either way there is no more
		_ = to.(*net.TCPConn).CloseWrite()
	}
	var back sync.WaitGroup
	back.Go(func() { pass(a, b) })
	pass(b, a)
	back.Wait()
}
