package judge

import (
	"sync"

	"evalgate/internal/agents"
	"evalgate/schema"
)

// A Meter adds up the tokens of replies, readable or not, and prices them. It is safe for concurrent use.
type Meter struct {
	Prices map[string]schema.Price

	mu   sync.Mutex
	used schema.JudgeUsage
}

// Take returns what has been used since it was last called.
func (m *Meter) Take() schema.JudgeUsage {
	m.mu.Lock()
	defer m.mu.Unlock()
	used := m.used
	m.used = schema.JudgeUsage{}
	return used
}

func (m *Meter) count(model string, tokens agents.Tokens) {
	if m == nil {
		return
	}
	cost := tokens.Cost(m.Prices, model)
	one := schema.JudgeUsage{InputTokens: tokens.Input, OutputTokens: tokens.Output, Unpriced: cost == nil}
	if cost != nil {
		one.Cost = *cost
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.used = m.used.Plus(one)
}
