package outputs

import (
	"os"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

func pathOf(f *os.File) string {
	path := new([unix.PathMax]byte)
	var pinner runtime.Pinner // its address is passed as a number
	pinner.Pin(path)
	defer pinner.Unpin()
	if _, err := unix.FcntlInt(f.Fd(), unix.F_GETPATH, int(uintptr(unsafe.Pointer(path)))); err != nil {
		return ""
	}
	return unix.ByteSliceToString(path[:])
}
