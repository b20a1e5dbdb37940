package importer

import (
	"archive/zip"
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"evalgate/gate"
	"evalgate/internal/reportfile"
	"evalgate/schema"
)

type files map[string]string

// importFiles imports the top-level entries of a folder, and checks what must hold of any report.
func importFiles(t *testing.T, content files, o Options) (*schema.Report, error) {
	t.Helper()
	dir, paths := t.TempDir(), map[string]bool{}
	for name, data := range content {
		path := filepath.Join(dir, name)
		if err := cmp.Or(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(data), 0o644)); err != nil {
			t.Fatal(err)
		}
		top, _, _ := strings.Cut(name, "/")
		paths[filepath.Join(dir, top)] = true
	}
	r, _, err := Import(slices.Sorted(maps.Keys(paths)), o)
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	if err := reportfile.WriteJSON(&out, r); err != nil {
		t.Fatal(err)
	}
	if r, err = reportfile.Parse("report", out.Bytes()); err != nil {
		t.Fatal(err)
	}
	for _, task := range r.Tasks {
		for i, s := range task.Attempts() {
			if s.Index != i {
				t.Fatalf("task %q: attempt %d has the number %d", task.TaskID, i, s.Index)
			}
		}
	}
	return r, nil
}

// summary gives each task as id=passes/judged+errors:planned.
func summary(r *schema.Report) string {
	var parts []string
	for _, t := range r.Tasks {
		parts = append(parts, fmt.Sprintf("%s=%d/%d+%d:%d", t.TaskID, t.Passes, len(t.Samples), t.Errors, t.Planned))
	}
	if r.Incomplete != "" {
		parts = append(parts, "incomplete")
	}
	if r.TotalCost != nil {
		parts = append(parts, fmt.Sprint("cost ", *r.TotalCost))
	}
	return strings.Join(parts, " ")
}

func archive(entries files) string {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	w.RegisterCompressor(zstd.ZipMethodWinZip, zstd.ZipCompressor())
	for name, data := range entries {
		entry, _ := w.CreateHeader(&zip.FileHeader{Name: name, Method: zstd.ZipMethodWinZip})
		_, _ = entry.Write([]byte(data))
	}
	w.Close()
	return out.String()
}

func bomb() string {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	_, _ = w.CreateRaw(&zip.FileHeader{Name: "header.json", Method: zip.Deflate, UncompressedSize64: 200 << 20})
	w.Close()
	return out.String()
}

const inspectHeader = `"eval":{"task":"t","model":"m","dataset":{"sample_ids":[1]},"config":{"epochs":2}}`

func inspectJSON(status string, samples ...string) files {
	return files{"log.json": `{"status":"` + status + `",` + inspectHeader + `,"samples":[` + strings.Join(samples, ",") + `]}`}
}

func scored(value string) string {
	return `{"id":1,"input":"NaN?","scores":{"s":{"value":` + value + `}}}`
}

func promptfoo(rows ...string) files {
	return files{"r.json": `{"evalId":"e","results":{"results":[{` + strings.Join(rows, "},{") + `}]}}`}
}

func harbor(total int, trials ...string) files {
	job := files{"job/result.json": fmt.Sprintf(`{"finished_at":"2026-01-01T00:00:00","n_total_trials":%d}`, total)}
	for i, trial := range trials {
		job[fmt.Sprintf("job/a__%d/result.json", i)] = `{"task_name":"a","task_checksum":"c","agent_result":{"cost_usd":0.5},` + trial + `}`
	}
	return job
}

const (
	rewarded = `"verifier_result":{"rewards":{"reward":1.0}}`
	testA    = `"testCase":{"description":"a"}`
)

var cases = []struct {
	name          string
	files         files
	options       Options
	want, wantErr string
}{
	{name: "csv", files: files{"r": "task,passed,cost\na,1,1\na,0,2\nb,error,\n"}, want: "a=1/2+0:2 b=0/0+1:1 cost 3"},
	{name: "spreadsheet", files: files{"r": "\ufeffMy \"run\"\r\n\r\nTask ID;PASSED\r\na;TRUE\r\n;\r\na; no"}, want: "a=1/2+0:2"},
	{name: "counts", files: files{"r": "task\tpasses\ttrials\na\t2\t5\n"}, want: "a=2/5+0:5"},
	{name: "pasted cells", files: files{"r": "task,passes,trials\na\u00a0b,2E+00,5.0\n"}, want: "a b=2/5+0:5"},
	{name: "skipped trial", files: files{"r": "task,trial,passed\na,1,1\na,2,1\nb,2,1\n"}, want: "a=2/2+0:2 b=1/1+0:2 incomplete"},
	{name: "retried error", files: files{"r": "task,passed\na,error\na,1\n"}, options: Options{Trials: 1}, want: "a=1/1+1:1"},
	{name: "repeated trial", files: files{"r": "task,trial,passed\na,1,1\na,1,1\n"}, wantErr: "line 3 repeats line 2"},
	{name: "huge count", files: files{"r": "task,passes,trials\na,1,999999999\n"}, wantErr: "limit of 10000"},
	{name: "systems", files: files{"r": "system,task,passed\nx,a,1\ny,a,0\n"}, wantErr: "--system:\n  x\n  y"},
	{name: "system", files: files{"r": "system,task,passed\nx,a,1\ny,a,0\n"}, options: Options{System: "y"}, want: "a=0/1+0:1"},
	{name: "jsonl", files: files{"r": `{"task":7,"passed":true}` + "\n\n" + `{"task":7,"passed":null}`}, want: "7=1/1+1:2"},
	{name: "inspect NaN", files: inspectJSON("success", scored(`"C"`), scored("NaN")), want: "t/1=1/1+1:2"},
	{name: "inspect cancelled", files: inspectJSON("cancelled"), want: "t/1=0/0+0:2 incomplete"},
	{name: "partial score", files: inspectJSON("success", scored(`"P"`), scored("0.4")), wantErr: "--pass-score"},
	{name: "cut-off", files: inspectJSON("success", scored(`"P"`), scored("0.4")), options: Options{PassScore: new(0.5)}, want: "t/1=1/2+0:2"},
	{name: "scorers", files: inspectJSON("success", scored(`{"x":1,"y":0}`)), wantErr: "--scorer:\n  s.x\n  s.y"},
	{name: "zstd", want: "t/1=1/2+0:2", files: files{"l.eval": archive(files{
		"header.json": `{"status":"success",` + inspectHeader + `}`, "samples/1_epoch_1.json": scored(`"C"`), "samples/1_epoch_2.json": scored(`"I"`),
	})}},
	{name: "zip bomb", files: files{"l.eval": bomb()}, wantErr: "more than the limit"},
	{name: "promptfoo", files: promptfoo(testA+`,"success":true,"cost":0`, testA+`,"testIdx":1,"failureReason":2`), want: "a=1/1+1:2"},
	{name: "promptfoo gap", files: promptfoo(testA, testA+`,"testIdx":2`), want: "a=0/2+0:2 incomplete"},
	{name: "prompts", files: promptfoo(testA, testA+`,"promptIdx":1`), wantErr: "--prompt"},
	{name: "files with one name", want: `f="file://a/in"=0/1+0:1 f="file://b/in"=0/1+0:1`,
		files: promptfoo(`"testCase":{"vars":{"f":"file:///x/a/in"}}`, `"testIdx":1,"testCase":{"vars":{"f":"file:///x/b/in"}}`)},
	{name: "harbor", want: "a=1/2+1:3 cost 1.5",
		files: harbor(3, rewarded, `"exception_info":{"exception_type":"AgentTimeoutError"}`, `"exception_info":{"exception_type":"RuntimeError"}`)},
	{name: "harbor unfinished", files: harbor(2, rewarded), want: "a=1/1+0:1 incomplete cost 0.5"},
	{name: "junit", want: "a=1/2+0:2 b=0/0+1:2 incomplete", files: files{
		"1.xml": `<testsuite><testcase name="a"/><testcase name="b"><error/></testcase><testcase name="c"><skipped/></testcase></testsuite>`,
		"2.xml": `<testsuite><testcase name="a"><failure/></testcase></testsuite>`,
	}},
}

func TestImport(t *testing.T) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			r, err := importFiles(t, c.files, c.options)
			if err != nil && (c.wantErr == "" || !strings.Contains(err.Error(), c.wantErr)) {
				t.Fatalf("error %q; want %q", err, c.want+c.wantErr)
			}
			if err == nil && summary(r) != c.want {
				t.Errorf("got %q; want %q", summary(r), c.want+c.wantErr)
			}
		})
	}
}

func TestDrift(t *testing.T) {
	sample := func(fields string) files { return inspectJSON("success", `{"id":1,`+fields+`}`) }
	for name, c := range map[string]struct {
		old, current files
		drift        bool
	}{
		"edited input":     {sample(`"input":"a"`), sample(`"input":"b"`), true},
		"message ids":      {sample(`"input":[{"id":"1","role":"user","content":"a"}]`), sample(`"input":[{"id":"2","role":"user","content":"a"}]`), false},
		"shuffled choices": {sample(`"choices":["x","y"],"target":"A"`), sample(`"choices":["y","x"],"target":"B"`), false},
		"never reached":    {sample(`"input":"a"`), inspectJSON("cancelled"), false},
		"another checkout": {promptfoo(`"testCase":{"vars":{"f":"file:///x/in"}}`), promptfoo(`"testCase":{"vars":{"f":"file:///y/z/in"}}`), false},
		"other task":       {files{"r": "task,passed\na,1"}, files{"r": "task,passed\nb,1"}, true},
	} {
		old, errOld := importFiles(t, c.old, Options{})
		current, err := importFiles(t, c.current, Options{})
		if err := cmp.Or(errOld, err); err != nil {
			t.Fatal(name, err)
		}
		if d := gate.FindDrift(gate.ReportTasks(old), gate.ReportTasks(Align(old, current))); d.Any() != c.drift || len(d.Renamed) > 0 {
			t.Errorf("%s: drift is %+v; want any to be %v, and no rename", name, d, c.drift)
		}
	}
}

// FuzzImport checks that any file gives an error or a valid report, alone and as a Harbor trial.
func FuzzImport(f *testing.F) {
	for _, c := range cases {
		for _, name := range slices.Sorted(maps.Keys(c.files)) {
			f.Add(c.files[name])
		}
	}
	f.Fuzz(func(t *testing.T, data string) {
		_, _ = importFiles(t, files{"r": data}, Options{PassScore: new(0.5)})
		_, _ = importFiles(t, files{"job/a/result.json": data}, Options{})
	})
}
