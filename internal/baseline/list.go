package baseline

import "evalgate/gate"

// An Entry sums up one version.
type Entry struct {
	Version    string        `json:"version"`
	Path       string        `json:"path"`
	RecordedAt string        `json:"recorded_at"`
	Tasks      int           `json:"total_tasks"`
	Trials     int           `json:"trials"`
	PassAt1    float64       `json:"pass_at_1"`
	Interval   gate.Interval `json:"interval"`
	MeanCost   *float64      `json:"mean_cost"`
}

// List returns an entry for each version, lowest first.
func (s Store) List() ([]Entry, error) {
	versions, err := s.Versions()
	if err != nil {
		return nil, err
	}
	entries := []Entry{}
	for _, v := range versions {
		r, err := s.Read(v)
		if err != nil {
			return nil, err
		}
		e := Entry{
			Version: Name(v), Path: s.Path(v), RecordedAt: r.Metadata.StartedAt, Tasks: r.TotalTasks,
			PassAt1: r.PassAt1, Interval: gate.PassInterval(r), MeanCost: r.MeanCost,
		}
		for _, t := range r.Tasks {
			e.Trials += len(t.Samples)
		}
		entries = append(entries, e)
	}
	return entries, nil
}
