// Package harbor reads what a trial of a Harbor task leaves: its reward and
// its working directory. The schema loads such tasks, and the harness runs them.
package harbor

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"strconv"
	"strings"

	"evalgate/internal/workspace"
)

// rewardFiles are in the order in which Harbor looks for them.
var rewardFiles = []struct {
	name  string
	parse func([]byte) (float64, error)
}{{"reward.json", parseNamed}, {"reward.txt", parseNumber}}

// Reward returns the reward that the tests wrote in dir.
func Reward(dir workspace.Dir) (float64, error) {
	for _, file := range rewardFiles {
		data, err := dir.ReadFile(file.name)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return 0, err
		}
		reward, err := file.parse(data)
		if err != nil {
			return 0, fmt.Errorf("%s holds %.60q; %w", file.name, data, err)
		}
		return reward, nil
	}
	return 0, errors.New("there is no /logs/verifier/reward.txt or reward.json; write one whether the tests pass or fail")
}

// Forget removes the rewards in dir, so that the tests can run again.
func Forget(dir workspace.Dir) (err error) {
	for _, file := range rewardFiles {
		err = errors.Join(err, dir.Delete(file.name))
	}
	return err
}

func parseNumber(data []byte) (float64, error) {
	reward, err := strconv.ParseFloat(strings.TrimSpace(string(data)), 64)
	if err != nil || math.IsNaN(reward) || math.IsInf(reward, 0) {
		return 0, errors.New("write one number")
	}
	return reward, nil
}

// parseNamed returns the number named reward or, failing that, the lowest.
func parseNamed(data []byte) (float64, error) {
	var rewards map[string]*number
	malformed := errors.New("write an object of names and numbers")
	if json.Unmarshal(data, &rewards) != nil || len(rewards) == 0 {
		return 0, malformed
	}
	lowest := math.Inf(1)
	for _, reward := range rewards {
		if reward == nil {
			return 0, malformed
		}
		lowest = min(lowest, float64(*reward))
	}
	if reward, named := rewards["reward"]; named {
		return float64(*reward), nil
	}
	return lowest, nil
}

// A number in reward.json may be true or false, which Harbor takes for 1 and 0.
type number float64

func (n *number) UnmarshalJSON(data []byte) error {
	switch string(data) {
	case "true":
		*n = 1
	case "false":
		*n = 0
	default:
		return json.Unmarshal(data, (*float64)(n))
	}
	return nil
}
