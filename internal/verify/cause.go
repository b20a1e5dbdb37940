package verify

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"

	"evalgate/schema"
)

// fail returns a rejection.
func fail(code schema.CauseCode, format string, args ...any) Result {
	return Result{Cause: schema.Cause{Code: code}, Message: fmt.Sprintf(format, args...)}
}

// in names the file at fault.
func (r Result) in(name string) Result {
	r.Cause.Path = path.Clean(name)
	return r
}

// unreadable is the rejection for a file that the workspace could not give.
func unreadable(name string, err error) Result {
	if errors.Is(err, fs.ErrNotExist) {
		return fail(schema.CauseFileMissing, "%v", err).in(name)
	}
	return fail(schema.CauseFileUnreadable, "%v", err).in(name)
}

// stockException matches where an exception is reported, and not the source that
// a traceback quotes. The list is closed, since any other name could be an answer.
var stockException = regexp.MustCompile(`(?m)^(?:E +)?((?:Assertion|Syntax|Indentation|Name|Type|Value|Key|Index` +
	`|Attribute|Import|ModuleNotFound|ZeroDivision|Recursion|Reference|FileNotFound|NotImplemented)Error|panic)(?::|$)`)

// raising notes the first stock exception in what a command or a test printed.
func (r Result) raising(printed string) Result {
	if found := stockException.FindStringSubmatch(printed); found != nil {
		r.Cause.Raised = found[1]
	}
	return r
}
