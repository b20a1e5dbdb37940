package sandbox

import (
	"slices"

	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"

	"evalgate/internal/fileset"
)

// The versions of Landlock that added what the sandbox relies on.
const (
	abiRefer    = 2
	abiTruncate = 3
	abiIoctl    = 5
	abiScopes   = 6 // signals and abstract sockets
	abiSockets  = 9 // Unix sockets by path
)

const (
	readAccess   = ll.AccessFSExecute | ll.AccessFSReadFile | ll.AccessFSReadDir
	deviceAccess = ll.AccessFSReadFile | ll.AccessFSWriteFile | ll.AccessFSTruncate | ll.AccessFSIoctlDev
	fileAccess   = deviceAccess | ll.AccessFSExecute | ll.AccessFSResolveUnix // all that applies to one file
	writeAccess  = (ll.AccessFSResolveUnix<<1 - 1) &^ (ll.AccessFSMakeChar | ll.AccessFSMakeBlock)

	// Semaphores need this much of a /dev/shm that is shared with the host. It cannot be listed.
	semaphoreAccess = ll.AccessFSMakeReg | ll.AccessFSRemoveFile | ll.AccessFSReadFile | ll.AccessFSWriteFile | ll.AccessFSTruncate
)

// handledAccess returns every right that a version of Landlock can deny.
func handledAccess(abi int) uint64 {
	access := uint64(ll.AccessFSRefer - 1)
	for since, right := range map[int]uint64{
		abiRefer: ll.AccessFSRefer, abiTruncate: ll.AccessFSTruncate, abiIoctl: ll.AccessFSIoctlDev, abiSockets: ll.AccessFSResolveUnix,
	} {
		if abi >= since {
			access |= right
		}
	}
	return access
}

// A rule allows access beneath an open file or folder.
type rule struct {
	fd     int
	access uint64
	own    bool
}

func openRule(path string, access uint64) (rule, error) {
	fd, err := unix.Open(path, unix.O_PATH|unix.O_CLOEXEC|unix.O_NOFOLLOW, 0)
	var stat unix.Stat_t
	if err == nil && unix.Fstat(fd, &stat) == nil && stat.Mode&unix.S_IFMT != unix.S_IFDIR {
		access &= fileAccess
	}
	return rule{fd: fd, access: access}, err
}

// standingRules opens the rules that all of a supervisor's commands share.
// A path that is not there needs none.
func (j *jail) standingRules() []rule {
	var rules []rule
	add := func(access uint64, own bool, paths ...string) {
		for _, path := range paths {
			if r, err := openRule(path, access); err == nil {
				r.own = own
				rules = append(rules, r)
			}
		}
	}
	for _, g := range j.Grants {
		if g.ListOnly {
			add(ll.AccessFSReadDir, g.Own, g.Path)
		} else {
			add(readAccess, g.Own, g.Path)
		}
	}
	add(readAccess, false, "/proc")
	add(deviceAccess, false, "/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty")
	if j.Namespaces {
		for _, dir := range j.view.private {
			access := uint64(writeAccess)
			// This rule also covers what is carried in from the host's folder, where a read-only mount does not close a socket.
			if slices.ContainsFunc(j.Grants, func(g grant) bool { return fileset.Within(g.Path, dir) }) {
				access &^= ll.AccessFSResolveUnix
			}
			add(access, false, dir)
		}
		add(deviceAccess, false, "/dev/ptmx", "/dev/pts")
	} else {
		add(semaphoreAccess, false, resolve("/dev/shm")...)
		add(deviceAccess, false, resolve("/dev/ptmx")...)
	}
	return rules
}

// ruleset returns the Landlock ruleset for one command.
func (j *jail) ruleset(c *Command) (int, error) {
	attr := ll.RulesetAttr{HandledAccessFS: handledAccess(j.ABI)}
	if j.ABI >= abiScopes {
		attr.Scoped = ll.ScopeSignal | ll.ScopeAbstractUnixSocket
	}
	rules := slices.Clip(j.rules)
	for _, dir := range slices.Concat(c.Write, c.Read) {
		access := uint64(readAccess)
		if slices.Contains(c.Write, dir) {
			access = writeAccess
		}
		r, err := openRule(dir, access)
		if err != nil {
			return -1, err
		}
		defer unix.Close(r.fd)
		rules = append(rules, r)
	}
	ruleset, err := ll.LandlockCreateRuleset(&attr, 0)
	if err != nil {
		return -1, err
	}
	for _, r := range rules {
		if access := r.access & attr.HandledAccessFS; access != 0 && (c.Own || !r.own) {
			if err := ll.LandlockAddPathBeneathRule(ruleset, &ll.PathBeneathAttr{AllowedAccess: access, ParentFd: r.fd}, 0); err != nil {
				_ = unix.Close(ruleset)
				return -1, err
			}
		}
	}
	return ruleset, nil
}
