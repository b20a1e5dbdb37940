package agents

import "net/http"

// lastWords is how many bytes at the end of a command's output may say why it ended.
const lastWords = 4 << 10

// busyWording is what a provider says that has too much to do.
const busyWording = `rate limit|too many (concurrent )?requests|throttl|overloaded` +
	`|resource (has been )?exhausted|(at|over|insufficient) capacity`

var limitWording = anyOf(busyWording, `(error|status|code|HTTP(/[\d.]+)?)\W{0,4}[45]29\b`)

// TellsOfLimit reports whether what an agent wrote ends with word of a provider that has too much to do.
func TellsOfLimit(written string) bool {
	return limitWording.MatchString(written[max(len(written)-lastWords, 0):])
}

// limit reports whether fewer requests at once might have avoided the fault.
func (f fault) limit() bool {
	busy := f.status == http.StatusTooManyRequests || f.status == statusOverloaded
	return busy || limitWording.MatchString(f.message+"\n"+f.details)
}
