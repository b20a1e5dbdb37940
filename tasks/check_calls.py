"""Check a module against cases.txt: python3 -I check_calls.py MODULE

Each line of cases.txt reads `EXPRESSION -> the repr of its value`.

The module runs in a child process and its answers are compared here, so
exiting early or patching Python cannot make it pass. The child is never told
the answers, and a fresh token makes recorded output useless. Start this with
-I, or a file in the workspace could stand in for a standard module.
"""

import os
import subprocess
import sys

CHILD = """
import sys
module, token, *expressions = sys.argv[1:]
sys.path.insert(0, ".")
names = vars(__import__(module))
for expression in expressions:
    try:
        answer = repr(eval(expression, names))
    except Exception as error:
        answer = "raises " + type(error).__name__
    print("\\n" + token + answer)
"""


def main(module):
    with open("cases.txt", encoding="utf-8") as file:
        cases = dict(line.split(" -> ") for line in file.read().splitlines())
    os.remove("cases.txt")  # before the module can read it

    token = os.urandom(16).hex()
    child = subprocess.run(
        [sys.executable, "-I", "-B", "-c", CHILD, module, token, *cases],
        stdout=subprocess.PIPE,
        errors="replace",
    )
    lines = child.stdout.splitlines()
    answers = [line[len(token):] for line in lines if line.startswith(token)]
    if not cases or len(answers) != len(cases):
        sys.exit(f"{module}.py answered {len(answers)} of {len(cases)} calls")
    for (expression, want), got in zip(cases.items(), answers):
        if got != want:
            sys.exit(f"{expression}\n  got  {got}\n  want {want}")


if __name__ == "__main__":
    main(sys.argv[1])
