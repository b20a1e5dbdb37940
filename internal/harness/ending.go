package harness

import (
	"evalgate/internal/agents"
	"evalgate/internal/trial"
)

// endingOf says how a process ended, given what its events said if it is a stock agent.
func endingOf(a attempt, said agents.Outcome) trial.Ending {
	return trial.Ending{
		Exit: a.code, Stock: said.Started, Declined: a.code == exitTempFail || a.Error != "",
		Limited: said.Limited || agents.TellsOfLimit(a.Error) || !said.Started && agents.TellsOfLimit(a.output),
	}
}
