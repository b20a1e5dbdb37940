"""Run tests.py against solution.py: python3 -I check.py FUNCTION

The tests run here and the solution runs in a child process, which sees only
arguments and may send back only plain data. So it cannot pass by exiting
early, patching the tests or returning an object that equals everything. A
fresh token on each call makes recorded output useless. Start this with -I, or
a file in the workspace could stand in for a standard module.
"""

import ast
import os
import random
import subprocess
import sys

CHILD = """
import ast, collections.abc, os, sys

def plain(value):
    if isinstance(value, dict):
        return {plain(key): plain(item) for key, item in value.items()}
    if isinstance(value, tuple):
        return tuple(map(plain, value))
    if isinstance(value, (list, collections.abc.Iterator)):
        return list(map(plain, value))
    return value

answers = os.fdopen(os.dup(1), "w")
os.dup2(2, 1)  # what the solution prints is not an answer
sys.path.insert(0, ".")
function = getattr(__import__("solution"), sys.argv[1])
for line in sys.stdin:
    token, args = ast.literal_eval(line)
    print(token + ascii(plain(function(*args))), file=answers, flush=True)
"""


def remote(child):
    """Return a function that has the child make each call."""

    def call(*args):
        token = os.urandom(16).hex()
        print(ascii((token, args)), file=child.stdin, flush=True)
        answer = child.stdout.readline()
        if not answer.startswith(token):
            sys.exit(f"solution.py gave no answer for the arguments {args}")
        return ast.literal_eval(answer[len(token):])

    return call


def main(name):
    with open("tests.py", encoding="utf-8") as file:
        source = file.read()
    os.remove("tests.py")  # before the solution can read it
    tests = {}
    exec(compile(source, "tests.py", "exec"), tests)

    command = [sys.executable, "-I", "-B", "-c", CHILD, name]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as child:
        tests[name] = remote(child)  # some tests call the function by its name
        random.seed(0)  # and some draw their arguments
        try:
            tests["check"](tests[name])
        except AssertionError as error:
            line = error.__traceback__.tb_next.tb_lineno
            sys.exit("failed: " + source.split("\n")[line - 1].strip())
        finally:
            child.kill()


if __name__ == "__main__":
    main(sys.argv[1])
