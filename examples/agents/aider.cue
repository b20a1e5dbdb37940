// Copy this candidate into your evalgate.cue. It needs python3, and reports tokens,
// and cost if the agent knows it. A provider's fault is an error; a full context
// or another invalid request is judged.
//
// aider retries an outage for over a minute, so under a shorter timeout an outage is a failure.
candidates: aider: {
	program: "aider"
	version: "aider --version"
	model:   "openai/gpt-5"
	keys: ["OPENAI_API_KEY"]
	gateway: ["OPENAI_BASE_URL", "OPENAI_API_BASE"]
	network: true
	git:     true
	vars: BROWSER: "true" // or it opens the links in errors
	run: #"""
		# The space keeps a goal that starts with / or ! from being a command.
		aider --model "$EVALGATE_MODEL" --message " $(cat)" --yes-always --no-auto-commits \
		  --no-gitignore --no-check-update --no-pretty --no-stream --no-detect-urls \
		  --no-analytics --analytics-log "$HOME/events" \
		  --chat-history-file "$HOME/chat" --input-history-file "$HOME/input" || exit 75
		rm -rf .aider.tags.cache.*
		python3 -I - >"$EVALGATE_RESULT" <<'END'
		import json, pathlib, re
		home = pathlib.Path.home()
		events = map(json.loads, (home / "events").read_text().splitlines())
		sent = [e["properties"] for e in events if e["event"] == "message_send"]
		fields = {"input_tokens": "prompt_tokens", "output_tokens": "completion_tokens", "cost_units": "cost"}
		result = {ours: sum(s[its] for s in sent) or None for ours, its in fields.items()}
		# aider exits 0 when it gives up on the model.
		notes = re.findall(r"^> (litellm\..*|Retrying in)", (home / "chat").read_text(), re.M)
		if notes and not re.match(r"Retrying|litellm\.(BadRequest|ContentPolicy|Unprocessable)", notes[-1]):
		    result["error"] = notes[-1]
		print(json.dumps(result))
		END
		"""#
}
