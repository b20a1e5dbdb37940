package outputs

import (
	"fmt"
	"os"
)

func pathOf(f *os.File) string {
	path, _ := os.Readlink(fmt.Sprint("/proc/self/fd/", f.Fd()))
	return path
}
