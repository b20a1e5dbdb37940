// Copy this candidate into your evalgate.cue. It needs python3, and reports tokens,
// and cost if the agent knows it. A provider's fault is an error; a full context
// or another invalid request is judged.
//
// With litellm 1.116, mini cannot price a reply, and would crash without ignore_errors.
// Its own limit of $3 a trial then never applies. Set prices to get a cost.
candidates: mini: {
	program: "mini"
	model:   "openai/gpt-5"
	keys: ["OPENAI_API_KEY"]
	gateway: ["OPENAI_BASE_URL", "OPENAI_API_BASE"]
	network: true
	vars: {
		MSWEA_CONFIGURED:                     "true"
		MSWEA_COST_TRACKING:                  "ignore_errors"
		MSWEA_MODEL_RETRY_STOP_AFTER_ATTEMPT: "4" // its ten take over four minutes
	}
	run: #"""
		mini -m "$EVALGATE_MODEL" -t "$(cat)" -y --exit-immediately -o "$HOME/run.json"
		python3 -I - "$HOME/run.json" >"$EVALGATE_RESULT" <<'END' || exit 75
		import json, re, sys
		run = json.load(open(sys.argv[1]))
		used = [m["extra"]["response"]["usage"] for m in run["messages"] if "response" in m.get("extra", {})]
		fields = {"input_tokens": "prompt_tokens", "output_tokens": "completion_tokens"}
		result = {ours: sum(u[its] for u in used) or None for ours, its in fields.items()}
		result["cached_tokens"] = sum((u.get("prompt_tokens_details") or {}).get("cached_tokens") or 0 for u in used)
		result["cost_units"] = run["info"]["model_stats"]["instance_cost"] or None
		end = run["info"]["exit_status"]
		if not re.match("Submitted|Limits|TimeExceeded|Repeated|Context|BadRequest|ContentPolicy|Unprocessable", end):
		    result["error"] = f"mini ended on {end}: {run['messages'][-1]['content']}"
		print(json.dumps(result))
		END
		"""#
}
