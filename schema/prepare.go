package schema

import "strings"

// Prepare is a command whose output trials start from. prepare.cue documents the fields.
type Prepare struct {
	Run     Command  `json:"run"`
	Network bool     `json:"network"`
	Env     []string `json:"env"`
	Timeout Duration `json:"timeout"`
}

// UsesNetwork reports whether there is a command, and it may use the network.
func (p *Prepare) UsesNetwork() bool { return p != nil && p.Network }

// Secrets names the variables that the command, if there is one, is passed.
func (p *Prepare) Secrets() []string {
	if p == nil {
		return nil
	}
	return p.Env
}

// BuildsProgram reports whether the candidate's program is a path in what its prepare builds.
func (c *Candidate) BuildsProgram() bool {
	return c.Prepare != nil && strings.Contains(c.Program, "/") && !strings.ContainsAny(c.Program[:1], "/~")
}
