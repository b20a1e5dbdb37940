package main

import (
	"fmt"
	"path/filepath"
)

// Each prepare leaves another stamp, which the candidate prints.
const prepareSuite = `suite: "prepare"
read: [%[1]q]
%[2]s prepare: run: "cp -r '%[1]s' lib && mktemp -u >lib/stamp"
candidates: copy: {run: "cat %[3]s/lib/stamp && cp a.txt answer.txt", files: ["agent.txt"]}
`

func (b *bench) prepare() {
	for _, n := range []int{b.small, b.files} {
		for _, of := range []struct{ owner, field, root string }{
			{"task", "", "."},
			{"candidate", "candidates: copy:", "$EVALGATE_ROOT"},
		} {
			dir := filepath.Join(b.dir, fmt.Sprint("prepare-", of.owner, n))
			b.write(fmt.Sprintf(prepareSuite, b.sources(n), of.field, of.root), dir, "evalgate.cue")
			b.write("", dir, "agent.txt")
			b.writeTask(dir, 0)
			var stamps []string
			for _, cache := range []string{"cold", "warm"} {
				u := b.serialTrials(dir, 1)
				b.once(dir, "show", "--task", taskID(0), "--trial=0", "--format=json")
				stamps = append(stamps, printed[struct{ Output string }](b).Output)
				b.require(stamps[0] != "" && stamps[len(stamps)-1] == stamps[0], "one prepare for both runs")
				b.took(fmt.Sprintf("`run`, a %s's `prepare` of %s files, %s", of.owner, count(n), cache), u)
			}
		}
	}
}

// The service says the task's id to whoever connects, and the candidate repeats it.
const (
	serviceSettings = `services: api: {run: "exec python3 -S api.py", files: ["api.py"]}`
	serviceSource   = `import os, socket
server = socket.create_server(("127.0.0.1", int(os.environ["PORT"])))
while True:
    with server.accept()[0] as client:
        client.send(os.environ["EVALGATE_TASK_ID"].encode())
`
	serviceClient = `exec bash -c 'cat </dev/tcp/${EVALGATE_SERVICE_API/://}'`
)

func (b *bench) services() {
	b.once(b.folders(b.small), "run", "--trials=1", "--format=json")
	if printed[report](b).Metadata.Backend != "namespaces" {
		b.row("`run`, with a service", "needs namespaces", "", "", "")
		return
	}
	for _, n := range []int{b.small, b.served} {
		dir := b.quiz("services", n, byAnswer, serviceSettings)
		b.write(serviceSource, dir, "api.py")
		b.write(serviceClient, dir, "agent", "run.sh")
		u := b.once(dir, "run", "--trials=1", jobs)
		b.expectPassed(n)
		b.took(fmt.Sprintf("`run`, a trial of %s tasks with a service in Python", count(n)), u)
	}
}
