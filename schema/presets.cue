package schema

// What each preset gives a candidate. A field that the candidate sets replaces
// the preset's, except that vars and lay are merged name by name. In run, $0 is
// the program and "$@" the args; the goal arrives on stdin.
#Presets: {
	"claude-code": {
		program: "claude"
		install: "npm install -g @anthropic-ai/claude-code"
		run:     _withModel + #"exec "$0" --print --output-format stream-json --verbose --dangerously-skip-permissions --no-session-persistence "$@""#
		version: _askVersion
		output:  "claude-code"
		network: true
		keys: ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN"]
		gateway: ["ANTHROPIC_BASE_URL", "ANTHROPIC_CUSTOM_HEADERS", for name in _proxies {name}]
		vars: {
			IS_SANDBOX:                               "1" // without it, root may not skip permissions
			DISABLE_AUTOUPDATER:                      "1"
			CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1"
			CLAUDE_CODE_TMPDIR:                       "$TMPDIR"
		}
	}

	codex: {
		program: "codex"
		install: "npm install -g @openai/codex"
		// A gateway is a provider of its own, or Codex spends seconds trying WebSockets.
		run: _withModel + #"""
			[ -z "$OPENAI_BASE_URL" ] || set -- -c model_provider=gateway -c model_providers.gateway.name=gateway \
			  -c "model_providers.gateway.base_url=$OPENAI_BASE_URL" -c model_providers.gateway.env_key=CODEX_API_KEY "$@"
			export CODEX_API_KEY="${CODEX_API_KEY:-$OPENAI_API_KEY}"
			exec "$0" exec --json --skip-git-repo-check --ephemeral --dangerously-bypass-approvals-and-sandbox \
			  -c check_for_update_on_startup=false -c analytics.enabled=false -c feedback.enabled=false "$@"
			"""#
		version: _askVersion
		output:  "codex"
		network: true
		keys: ["CODEX_API_KEY", "OPENAI_API_KEY"]
		gateway: ["OPENAI_BASE_URL", for name in _proxies {name}]
	}

	"gemini-cli": {
		program: "gemini"
		install: "npm install -g @google/gemini-cli"
		run:     _withModel + #"exec "$0" --output-format stream-json --approval-mode yolo "$@""#
		version: _askVersion
		output:  "gemini-cli"
		network: true
		keys: ["GEMINI_API_KEY"]
		gateway: ["GOOGLE_GEMINI_BASE_URL", for name in _proxies {name}]
		vars: {
			GEMINI_SANDBOX:             "false"
			GEMINI_CLI_NO_RELAUNCH:     "true"
			GEMINI_CLI_TRUST_WORKSPACE: "true"
		}
		// A .gemini/settings.json laid in the workspace adds to these.
		lay: home: ".gemini/settings.json": text: """
			{
			  "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
			  "privacy": {"usageStatisticsEnabled": false},
			  "telemetry": {"enabled": false},
			  "security": {"auth": {"selectedType": "gemini-api-key"}}
			}
			"""
	}

	opencode: {
		// A provider and a model, such as "anthropic/claude-sonnet-4-5".
		model!:  =~"./."
		program: "opencode"
		install: "npm install -g opencode-ai"
		run:     _withModel + #"exec "$0" run --format json --auto --title trial --print-logs --log-level ERROR "$@""#
		version: _askVersion
		output:  "opencode"
		network: true
		// It gets the key of its model's provider, and no other.
		keys: [if model != _|_ for provider, key in _providerKeys if model =~ "^\(provider)/" {key}]
		gateway: ["ANTHROPIC_BASE_URL", "OPENAI_BASE_URL", for name in _proxies {name}]
		vars: {
			OPENCODE_DISABLE_AUTOUPDATE:   "1"
			OPENCODE_DISABLE_SHARE:        "1"
			OPENCODE_DISABLE_LSP_DOWNLOAD: "1"
		}
	}

	_withModel: #"[ -z "$EVALGATE_MODEL" ] || set -- --model "$EVALGATE_MODEL" "$@"\#n"#
	_askVersion: #"exec "$0" --version"#
	_proxies: ["HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy", "NO_PROXY", "no_proxy"]
	_providerKeys: {
		anthropic:  "ANTHROPIC_API_KEY"
		openai:     "OPENAI_API_KEY"
		google:     "GOOGLE_GENERATIVE_AI_API_KEY"
		openrouter: "OPENROUTER_API_KEY"
		opencode:   "OPENCODE_API_KEY"
	}
}
