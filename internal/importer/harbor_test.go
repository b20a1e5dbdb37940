package importer

import "testing"

func TestHarborRewards(t *testing.T) {
	const unrewarded = `"verifier_result":{"rewards":{"reward":0}}`
	const steps = `,"agent_result":null,"step_results":[{"agent_result":{"cost_usd":1}},{"agent_result":{"cost_usd":2}}]`
	raised := func(kind string) string { return `,"exception_info":{"exception_type":"` + kind + `"}` }
	const passed, failed, erred = "a=1/1+0:1 cost 0.5", "a=0/1+0:1 cost 0.5", "a=0/0+1:1 cost 0.5"
	for trial, want := range map[string]string{
		rewarded + raised("NonZeroAgentExitCodeError"):                    passed,
		unrewarded + raised("NonZeroAgentExitCodeError"):                  failed,
		rewarded + raised("AgentTimeoutError"):                            passed,
		unrewarded + raised("ApiRateLimitError"):                          erred,
		unrewarded + raised("ApiRateLimitError") + `,"reward_valid":true`: failed,
		rewarded + raised("BadRequestError") + `,"reward_valid":false`:    erred,
		`"reward_valid":false` + raised("AgentTimeoutError"):              erred,
		`"verifier_result":null` + raised("NonZeroAgentExitCodeError"):    erred,

		rewarded + steps: "a=1/1+0:1 cost 3",
	} {
		r, err := importFiles(t, harbor(1, trial), Options{})
		if err != nil {
			t.Fatal(err)
		}
		if got := summary(r); got != want {
			t.Errorf("%s: got %q; want %q", trial, got, want)
		}
	}
}
