package agents

import (
	"maps"
	"slices"

	"evalgate/schema"
)

// Tokens are counts for one model.
type Tokens struct {
	Input      int64 // all that was read, the next two included
	CacheRead  int64
	CacheWrite int64
	Output     int64 // reasoning included
}

func (t Tokens) plus(u Tokens) Tokens {
	return Tokens{t.Input + u.Input, t.CacheRead + u.CacheRead, t.CacheWrite + u.CacheWrite, t.Output + u.Output}
}

// Usage is tokens by model. "" stands for the model that the candidate names.
type Usage map[string]Tokens

// Add counts tokens. All zeros, which agents print when they do not know, are not a count.
func (u Usage) Add(model string, t Tokens) {
	if t != (Tokens{}) {
		u[model] = u[model].plus(t)
	}
}

// Total sums over the models.
func (u Usage) Total() (total Tokens) {
	for _, t := range u {
		total = total.plus(t)
	}
	return total
}

// Cost prices the usage; nil if there is none, or a model has no price. When
// only one model was used, the price of the candidate's model stands in for
// its own, since an agent may report an alias under its full name.
func (u Usage) Cost(prices map[string]schema.Price, candidateModel string) *float64 {
	if len(u) == 0 {
		return nil
	}
	var cost float64
	for _, model := range slices.Sorted(maps.Keys(u)) {
		p, ok := prices[model]
		if !ok && len(u) == 1 {
			p, ok = prices[candidateModel]
		}
		if !ok {
			return nil
		}
		t := u[model]
		read, write := p.Cached()
		cost += float64(max(t.Input-t.CacheRead-t.CacheWrite, 0))*p.Input + float64(t.Output)*p.Output +
			float64(t.CacheRead)*read + float64(t.CacheWrite)*write
	}
	return new(cost / 1e6)
}

// Cost is Usage.Cost for the tokens of one model.
func (t Tokens) Cost(prices map[string]schema.Price, model string) *float64 {
	usage := Usage{}
	usage.Add(model, t)
	return usage.Cost(prices, model)
}
