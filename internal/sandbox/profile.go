package sandbox

import (
	"fmt"
	"strings"
)

// profileBase denies everything, then allows what any program on macOS needs.
const profileBase = `(version 1)
(deny default)
(allow process-fork process-exec)
(allow signal process-info* (target same-sandbox))
(allow sysctl-read)
(deny sysctl-read (sysctl-name-prefix "kern.procargs"))
(allow file-read-metadata)
(allow file-read-data (literal "/"))
(allow file-read* file-write-data file-ioctl (literal "/dev/null") (literal "/dev/zero") (literal "/dev/random") (literal "/dev/urandom") (literal "/dev/dtracehelper") (subpath "/dev/fd"))
(allow ipc-posix-sem)
(allow ipc-posix-shm* (ipc-posix-name-prefix "/psm_"))
(allow system-socket (socket-domain AF_UNIX))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo") (global-name "com.apple.bsd.dirhelper"))
`

// profileNetwork allows IP traffic, name look-ups and certificate checks.
const profileNetwork = `(allow system-socket)
(allow network-bind network-inbound (local ip "*:*"))
(allow network-outbound (remote ip "*:*") (literal "/private/var/run/mDNSResponder"))
(allow mach-lookup (global-name "com.apple.trustd.agent") (global-name "com.apple.trustd") (global-name "com.apple.networkd") (global-name "com.apple.dnssd.service") (global-name "com.apple.SystemConfiguration.configd") (global-name "com.apple.SystemConfiguration.DNSConfiguration"))
`

// profile returns the sandbox-exec profile for a command. Its last matching
// rule wins. It is built on every platform, so that it is tested on each.
func (c *confinement) profile(command *Command) string {
	var b strings.Builder
	b.WriteString(profileBase)
	if command.Network {
		b.WriteString(profileNetwork)
	}
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`)
	rule := func(action, filter, path string) {
		fmt.Fprintf(&b, "(%s (%s \"%s\"))\n", action, filter, quote.Replace(path))
	}
	for _, g := range c.Grants {
		switch {
		case g.Own && !command.Own:
		case g.ListOnly:
			rule("allow file-read-data", "literal", g.Path)
		default:
			rule("allow file-read* file-map-executable", "subpath", g.Path)
		}
	}
	for _, dir := range resolve(command.Write...) {
		rule("allow file-read* file-write* file-map-executable network-bind network-inbound network-outbound", "subpath", dir)
	}
	return b.String()
}
