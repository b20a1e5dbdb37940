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

// Reward returns the reward that the tests wrote in dir.
func Reward(dir workspace.Dir) (float64, error) {
	var found []float64
	for _, file := range []struct {
		name  string
		parse func([]byte) (float64, error)
	}{{"reward.txt", parseNumber}, {"reward.json", parseNamed}} {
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
		found = append(found, reward)
	}
	switch {
	case len(found) == 0:
		return 0, errors.New("there is no /logs/verifier/reward.txt or reward.json; write one whether the tests pass or fail")
	case found[0] != found[len(found)-1]:
		return 0, fmt.Errorf("reward.txt says %v but reward.json says %v; write only one", found[0], found[1])
	}
	return found[0], nil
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
	var rewards map[string]*float64
	malformed := errors.New("write an object of names and numbers")
	if json.Unmarshal(data, &rewards) != nil || len(rewards) == 0 {
		return 0, malformed
	}
	lowest := math.Inf(1)
	for _, reward := range rewards {
		if reward == nil {
			return 0, malformed
		}
		lowest = min(lowest, *reward)
	}
	if reward, named := rewards["reward"]; named {
		return *reward, nil
	}
	return lowest, nil
}
