"""Answers the question on stdin by asking a model behind an OpenAI-compatible server."""

import json
import os
import sys
from http.client import HTTPConnection
from pathlib import Path

PROMPT = Path(__file__).with_name("prompt.json")
OUTAGE = 75  # tells evalgate that the trial erred, and did not fail


def ask(question: str) -> str:
    """Returns the model's reply. How it is sampled is left to the server."""
    messages = json.loads(PROMPT.read_text(encoding="utf-8"))
    messages.append({"role": "user", "content": question})
    body = json.dumps({"messages": messages, "max_tokens": 6})
    server = HTTPConnection(os.environ["MODEL_SERVER"])
    server.request("POST", "/v1/chat/completions", body, {"Content-Type": "application/json"})
    response = server.getresponse()
    if response.status != 200:
        raise ConnectionError(f"status {response.status}: {response.read().decode()}")
    reply: str = json.load(response)["choices"][0]["message"]["content"]
    return reply


def main() -> None:
    try:
        print(ask(sys.stdin.read().strip()))
    except OSError as error:
        print(f"no answer from the model's server: {error}", file=sys.stderr)
        sys.exit(OUTAGE)


if __name__ == "__main__":
    main()
