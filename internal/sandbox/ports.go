package sandbox

import (
	"errors"
	"io"
	"net"
	"os"
	"syscall"
)

// Ports reaches the private loopback of a cell's commands from outside, even while one runs.
// The cells of a sandbox have it if its Abilities say Loopback.
type Ports interface {
	Listen(port int) (net.Listener, error)
	Dial(port int) (net.Conn, error)
}

// Annex names a folder beside a cell's. If it exists when the cell is opened,
// Command.Read can name folders in it. To other commands it is closed.
func Annex(cell string) string { return cell + ".annex" }

func loopbackAt(port int) syscall.Sockaddr {
	return &syscall.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}, Port: port}
}

func (c *cell) Listen(port int) (net.Listener, error) {
	file, err := c.socket()
	if err != nil {
		return nil, err
	}
	defer file.Close()
	fd := int(file.Fd())
	if err := errors.Join(syscall.Bind(fd, loopbackAt(port)), syscall.Listen(fd, syscall.SOMAXCONN)); err != nil {
		return nil, err
	}
	return net.FileListener(file)
}

func (c *cell) Dial(port int) (net.Conn, error) {
	file, err := c.socket()
	if err != nil {
		return nil, err
	}
	defer file.Close()
	for {
		switch err := syscall.Connect(int(file.Fd()), loopbackAt(port)); {
		case err == nil || errors.Is(err, syscall.EISCONN):
			return net.FileConn(file)
		case !errors.Is(err, syscall.EINTR):
			return nil, err
		}
	}
}

// socket asks the supervisor for a TCP socket on its commands' loopback.
func (c *cell) socket() (*os.File, error) {
	c.tapping.Lock()
	defer c.tapping.Unlock()
	in := rightsReader{conn: c.tap}
	_, err := c.tap.Write([]byte{0})
	if err == nil {
		_, err = in.Read([]byte{0})
	}
	if err != nil {
		return nil, ErrLost
	}
	if len(in.fds) == 0 {
		return nil, errors.New("the sandbox could not make a socket on its private loopback")
	}
	return os.NewFile(uintptr(in.fds[0]), "socket"), nil
}

// serveSockets answers each byte on tap with a socket, or with none if it cannot be made.
func (j *jail) serveSockets(tap *net.UnixConn) {
	for {
		if _, err := io.ReadFull(tap, []byte{0}); err != nil {
			return
		}
		fd, err := j.socket()
		if err != nil {
			_, _ = tap.Write([]byte{0}) // the next read sees a closed tap
			continue
		}
		_, _, _ = tap.WriteMsgUnix([]byte{0}, syscall.UnixRights(fd), nil)
		_ = syscall.Close(fd)
	}
}

// unixConn turns a socket's file into a connection, and closes the file.
func unixConn(file *os.File) (*net.UnixConn, error) {
	conn, err := net.FileConn(file)
	if err := errors.Join(err, file.Close()); err != nil {
		return nil, err
	}
	return conn.(*net.UnixConn), nil
}
