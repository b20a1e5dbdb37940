package main

import (
	"encoding/hex"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	collector "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	otlp "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"

	"evalgate/internal/slowtest"
	"evalgate/schema"
)

const (
	outerTrace = "0af7651916cd43dd8448eb211c80319c"
	outerSpan  = "b7ad6b7169203331"

	tracedSuite = `suite: "traced"
trials: 2
candidates: mine: {
	run: #"echo $TRACEPARENT; touch done; echo '{"input_tokens": 12, "output_tokens": 3}' >$EVALGATE_RESULT"#
	meta: model: "small"
}
tasks: [string]: {goal: "Finish.", verifiers: [{kind: "file_exists", path: "done"}, {kind: "shell_exit_zero", run: "true"}]}
tasks: {a: {}, b: {}}
`
)

func tracedProject(t *testing.T) project {
	p := newProject(t)
	if err := os.WriteFile(filepath.Join(p.root, schema.SuiteFile), []byte(tracedSuite), 0o644); err != nil {
		t.Fatal(err)
	}
	return p
}

func (p project) runTraced(endpoint string, args ...string) string {
	cmd := p.command(append([]string{"run"}, args...)...)
	cmd.Env = append(cmd.Env, "OTEL_EXPORTER_OTLP_ENDPOINT="+endpoint, "TRACEPARENT=00-"+outerTrace+"-"+outerSpan+"-01")
	out, err := cmd.CombinedOutput()
	if err != nil {
		p.t.Fatalf("%v\n%s", err, out)
	}
	return string(out)
}

func TestRunIsOneTraceOverOTLP(t *testing.T) {
	var mu sync.Mutex
	spans := map[string]*otlp.Span{}
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var request collector.ExportTraceServiceRequest
		if body, _ := io.ReadAll(r.Body); proto.Unmarshal(body, &request) != nil {
			t.Errorf("%s got a body that is not OTLP", r.URL)
		}
		mu.Lock()
		defer mu.Unlock()
		for _, resource := range request.GetResourceSpans() {
			for _, span := range resource.GetScopeSpans()[0].GetSpans() {
				spans[hex.EncodeToString(span.GetSpanId())] = span
			}
		}
	}))
	p := tracedProject(t)
	p.runTraced(server.URL)
	server.Close()

	var path func(id string) string
	path = func(id string) string {
		if span := spans[id]; span != nil {
			return path(hex.EncodeToString(span.GetParentSpanId())) + "/" + span.GetName()
		}
		return id
	}
	tree := map[string]int{}
	for id, span := range spans {
		if tree[strings.TrimPrefix(path(id), outerSpan)]++; hex.EncodeToString(span.GetTraceId()) != outerTrace {
			t.Errorf("span %s is in trace %x, want %s", path(id), span.GetTraceId(), outerTrace)
		}
		if span.GetName() != "candidate" {
			continue
		}
		if !strings.Contains(string(p.journal()), "00-"+outerTrace+"-"+id+"-01") {
			t.Errorf("no candidate was given span %s in TRACEPARENT", id)
		}
		attributes := map[string]string{}
		for _, a := range span.GetAttributes() {
			attributes[a.GetKey()] = a.GetValue().String()
		}
		for key, want := range map[string]string{"gen_ai.request.model": `"small"`, "gen_ai.usage.input_tokens": ":12", "gen_ai.usage.output_tokens": ":3"} {
			if !strings.Contains(attributes[key], want) {
				t.Errorf("%s is %q, want %s", key, attributes[key], want)
			}
		}
	}
	want := map[string]int{"/run": 1, "/run/task": 2, "/run/task/trial": 4, "/run/task/trial/candidate": 4, "/run/task/trial/verifier": 8}
	if diff := cmp.Diff(want, tree); diff != "" {
		t.Errorf("spans by path (-want +got):\n%s", diff)
	}
}

func TestSilentCollectorChangesNothing(t *testing.T) {
	slowtest.Mark(t)
	t.Parallel()
	ended := make(chan struct{})
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { <-ended }))
	defer server.Close()
	defer close(ended)
	p := tracedProject(t)
	out := p.runTraced(server.URL, "--trace", "spans.jsonl")
	if !strings.Contains(out, "pass@1 = 1.000") || !strings.Contains(out, "the trace was not exported in full") {
		t.Errorf("run printed:\n%s\nwant its report and a notice about the trace", out)
	}
	if file, err := os.ReadFile(filepath.Join(p.root, "spans.jsonl")); strings.Count(string(file), "\n") != 19 {
		t.Errorf("--trace wrote %q, %v; want 19 spans, one a line", file, err)
	}
}
