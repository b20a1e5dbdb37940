package trial

import (
	"evalgate/internal/agents"
	"evalgate/schema"
)

// An Ending is how a candidate's process ended, as far as that may tell of too many trials at once.
type Ending struct {
	Exit     int
	Stock    bool // it is a stock agent, which tells of its provider's faults
	Declined bool // it asked for an error, as it should for a rate limit
	Limited  bool // it told of a rate limit, which it may have got past
}

// A strain is what a trial may have suffered from those beside it.
type strain int

const (
	unstrained strain = iota
	slowed            // it met a rate limit, and got past it
	doubtful          // it ended as a crowd could have made it, and as it could have alone
	declined          // an agent that calls a model asked for an error, and did not say why
	refused           // it ended on a rate limit
)

// strainOf reads a trial. starved says that the system ended a process for lack of memory while it ran.
func strainOf(r Record, callsModel, starved bool) strain {
	s, end := r.Sample, r.Ending
	broken := s.Error || !s.Passed && (s.TimedOut || end.Exit != 0)
	switch {
	case broken && end.Limited:
		return refused
	case broken && end.Declined && callsModel:
		return declined
	case broken, !s.Passed && (starved || swallowed(r) || s.Cause != nil && s.Cause.Code == schema.CauseTimedOut):
		return doubtful
	case end.Limited && end.Stock:
		return slowed
	}
	return unstrained
}

// swallowed reports whether a command may have swallowed its provider's fault, or saved it as its work.
func swallowed(r Record) bool {
	idle := r.Sample.Edits == 0 && r.Answer == ""
	return !r.Ending.Stock && (r.Ending.Limited || idle || agents.TellsOfLimit(r.Diff))
}
