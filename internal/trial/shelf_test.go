package trial

import (
	"context"
	"strings"
	"testing"

	"evalgate/schema"
)

func TestWhatAShelfAnswers(t *testing.T) {
	now, before := Key{"agent", "now"}, Key{"agent", "before"}
	kept, final := &Work{Response: new(schema.Response)}, &Work{Final: true}
	task := &schema.Task{Verifiers: []schema.Verifier{{Kind: "answer", Config: []byte(`{"equals": "a"}`)}}}
	judged := func(key Key, work *Work) Record { return Record{Stamp: Stamp{Key: key, Work: work}} }
	erred := func(key Key, work *Work) Record {
		return Record{Sample: schema.Sample{Error: true}, Stamp: Stamp{Key: key, Work: work}}
	}
	for name, c := range map[string]struct {
		stored []Record
		want   string
	}{
		"the same key":         {[]Record{judged(now, nil), judged(now, kept)}, "replay replay"},
		"another agent":        {[]Record{judged(Key{"other", "now"}, kept)}, "pay pay"},
		"another judge":        {[]Record{judged(before, kept), judged(before, final)}, "judge replay"},
		"some work is missing": {[]Record{judged(before, final), judged(before, nil)}, "pay pay"},
		"an answer is missing": {[]Record{judged(before, kept), judged(before, new(Work))}, "pay pay"},
		"a verifier's errors":  {[]Record{erred(now, kept), erred(now, kept)}, "judge judge"},
		"an outage":            {[]Record{judged(now, kept), erred(now, final)}, "replay pay"},
		"an earlier error":     {[]Record{erred(before, final), judged(before, kept)}, "replay judge"},
	} {
		var shelf Shelf
		for i, r := range c.stored {
			r.Sample.Index = i
			shelf.Put(r)
		}
		shelf.DropOutage(now.Agent)
		got := []string{"replay", "replay"}
		next := Answer{Make: func(_ context.Context, q Request) (Record, error) {
			got[q.Index] = "pay"
			if q.Earlier != nil {
				got[q.Index] = "judge"
			}
			return judged(now, nil), nil
		}}
		batch := []Request{{Job: &Job{Task: task}}, {Job: &Job{Task: task}, Index: 1}}
		source := shelf.Before(next, func(Request) Key { return now })
		err := source.Run(t.Context(), batch, func(_ Request, r Record) {
			if r.Key != now {
				t.Errorf("%s: a trial has the key %v", name, r.Key)
			}
		})
		if err != nil || strings.Join(got, " ") != c.want {
			t.Errorf("%s: %v, %v; want %s", name, got, err, c.want)
		}
	}
}
