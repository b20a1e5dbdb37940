"""Runs a task's unittest files. unittest.go describes the input.

The results are written once, after the last test, behind a nonce that is in
no file, argument or variable. What the tests print goes to stderr.
"""
import importlib.machinery
import importlib.util
import json
import os
import shutil
import sys
import traceback
import unittest

FAILED, SKIPPED, PASSED = 0, 2, 3  # testresult.Status


class InstalledFirst:
    """Keeps a file that the candidate added from replacing an installed module."""

    def __init__(self, own):
        self.own, self.path = set(own), list(sys.path)

    def find_spec(self, name, path=None, target=None):
        if path is None and name not in self.own:
            spec = importlib.machinery.PathFinder.find_spec(name, self.path)
            if spec and spec.origin:
                return spec
        return None


class Results(unittest.TestResult):
    """Keeps each test's worst result."""

    def __init__(self, trusted):
        super().__init__()
        self.trusted, self.cases = {os.path.abspath(name) for name in trusted}, {}

    def record(self, test, status, message=""):
        test = getattr(test, "test_case", test)  # a subtest counts as its test
        if isinstance(test, unittest.TestCase):
            group, _, name = test.id().rpartition(".")
        else:
            group, name = "", str(test)
        known = self.cases.get((group, name))
        if not known or status < known["Status"]:
            self.cases[group, name] = {"Class": group, "Name": name, "Status": status, "Message": message}

    def addSuccess(self, test):
        self.record(test, PASSED)

    def addFailure(self, test, err):
        frames = [f for f in traceback.extract_tb(err[2]) if not is_runner(f.filename)]
        lines = traceback.format_exception_only(err[0], err[1]) + traceback.format_list(frames)
        self.record(test, FAILED, "".join(lines).rstrip())

    addError = addFailure

    def addSubTest(self, test, subtest, err):
        if err:
            self.addFailure(test, err)

    def addSkip(self, test, reason):
        files = [f.filename for f in traceback.extract_tb(sys.exc_info()[2]) if not is_runner(f.filename)]
        if files and os.path.abspath(files[-1]) not in self.trusted:
            self.record(test, FAILED, "the code under test skipped it, in " + files[-1])
        else:
            self.record(test, SKIPPED, str(reason))

    def addExpectedFailure(self, test, err):
        self.record(test, SKIPPED, "it is expected to fail")

    def addUnexpectedSuccess(self, test):
        self.record(test, FAILED, "it is expected to fail, and passed")


def is_runner(filename):
    return filename == "<string>" or filename.startswith(("<frozen ", os.path.dirname(unittest.__file__) + os.sep))


def drop_bytecode():
    for parent, folders, _ in os.walk("."):
        if "__pycache__" in folders:
            folders.remove("__pycache__")
            cache = os.path.join(parent, "__pycache__")
            (os.unlink if os.path.islink(cache) else shutil.rmtree)(cache)


def load(file):
    """Loads the tests in a file, which no package of the same name can stand in for."""
    path, name = os.path.abspath(file), file[: -len(".py")].replace("/", ".")
    if os.path.dirname(path) not in sys.path:
        sys.path.append(os.path.dirname(path))
    spec = importlib.util.spec_from_file_location(name, path)
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return unittest.TestLoader().loadTestsFromModule(module)


def main():
    job = json.load(sys.stdin)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    out, leave = os.fdopen(os.dup(1), "w"), os._exit
    os.dup2(2, 1)
    drop_bytecode()
    sys.meta_path.insert(sys.meta_path.index(importlib.machinery.PathFinder), InstalledFirst(job["own"]))
    sys.path.insert(0, os.getcwd())

    results = Results(job["trusted"])
    for file in job["files"]:
        try:
            load(file).run(results)
        except unittest.SkipTest as skip:
            results.addSkip(file, skip)
        except BaseException:
            results.addError(file, sys.exc_info())
    out.write(job["nonce"] + json.dumps(list(results.cases.values())))
    out.flush()
    leave(0)  # without waiting for threads that the tests left running


main()
