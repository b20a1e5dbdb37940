//go:build integration

package main

import (
	"encoding/json"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"evalgate/schema"
)

// A narrowModel serves one request at a time, and answers any other with 429.
type narrowModel struct {
	scriptedModel
	busy    atomic.Bool
	refused atomic.Int64
}

func (m *narrowModel) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodPost {
		http.NotFound(w, r)
		return
	}
	if m.busy.Swap(true) {
		m.refused.Add(1)
		refuse(w, http.StatusTooManyRequests)
		return
	}
	defer m.busy.Store(false)
	time.Sleep(time.Second)
	m.scriptedModel.ServeHTTP(w, r)
}

func TestRealAgentsBackOff(t *testing.T) {
	if !isolateNetwork(t) {
		return
	}
	for _, agent := range realAgents[:2] {
		t.Run(agent.preset, func(t *testing.T) {
			model := new(narrowModel)
			out := agent.suite(t, model, agent.noRetries)("run", "--trials", "4", "--jobs", "4", "--format", "json")
			var report schema.Report
			if err := json.Unmarshal(out, &report); err != nil {
				t.Fatal(err)
			}
			if task := report.Tasks[0]; task.Passes != 4 || task.Errors != 0 || model.refused.Load() == 0 {
				t.Errorf("%d requests were refused; want some, and four passes with no error in:\n%s", model.refused.Load(), out)
			}
		})
	}
}
