package gate

import (
	"os/exec"
	"strings"
	"testing"
)

// The statistics and the types that they work on can be used without the loader.
func TestGateAndSchemaNeedNoCUENetworkOrProcesses(t *testing.T) {
	out, err := exec.Command("go", "list", "-deps", "evalgate/gate", "evalgate/schema").CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	for name := range strings.FieldsSeq(string(out)) {
		for _, banned := range []string{"cuelang.org/", "net/http/", "os/exec/"} {
			if strings.HasPrefix(name+"/", banned) {
				t.Errorf("gate or schema depends on %s", name)
			}
		}
	}
}
