"""Runs a task's unittest files. unittest.go describes the input and the output.

The results are written once, after the last test, behind a nonce that is in
no file, argument or variable. What the tests print goes to stderr.
"""
from __future__ import annotations

import ast
import builtins
import functools
import importlib.machinery
import importlib.util
import itertools
import json
import os
import re
import shutil
import sys
import traceback
import types
import unittest
import warnings
from collections.abc import Callable, Iterator
from typing import Any

FAILED, SKIPPED, PASSED = 0, 2, 3  # testresult.Status
ROOT = os.getcwd() + os.sep

PLAIN = {type(None), bool, int, float, complex, str, bytes}
# No honest value equals both halves of a pair.
DECOYS = [
    (object(), object()), (-987654321, 987654322), (-9876.5, 98765.25), ("\0a", "\0bc"), (b"\0a", b"\0bc"),
    (["\0a"], ["\0b", 1]), (("\0a",), ("\0b", 1)), ({"\0a": 0}, {"\0b": 1}), ({"\0a"}, {"\0b", 1}),
]
COMPARES = re.compile(r"assert(\w*(?<!Not)Equals?|In)")
MOST_PARTS = 1000  # how much of one value is searched


class InstalledFirst:
    """Keeps a file that the candidate added from replacing an installed module."""

    def __init__(self, own: list[str]) -> None:
        self.own, self.path = set(own), list(sys.path)

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> importlib.machinery.ModuleSpec | None:
        if path is None and name not in self.own:
            spec = importlib.machinery.PathFinder.find_spec(name, self.path)
            if spec and spec.origin:
                return spec
        return None


class Watch:
    """Notices a value that equals everything, and a change to unittest itself."""

    def __init__(self, trusted: list[str]) -> None:
        self.trusted = {ROOT + name for name in trusted}
        self.words: set[str] = set()  # of the test files
        self.known: dict[Any, dict[str, tuple[Any, Any]]] = {}
        self.finding = ""
        for name, method in list(vars(unittest.TestCase).items()):
            if COMPARES.fullmatch(name):
                setattr(unittest.TestCase, name, self.watched(method))
        unittest.TestCase._callTestMethod = call_test  # type: ignore[attr-defined]
        self.skip: BaseException | None = None  # the latest; before 3.11, addSkip is not told where it came from
        unittest.SkipTest.__init__ = lambda skip, *_: setattr(self, "skip", skip)  # type: ignore[method-assign]
        vars(builtins)["_evalgate_operand"] = self.operand
        for module in unittest, unittest.case, unittest.suite, unittest.result:
            self.remember(module)
        for module in unittest.case, unittest.suite, unittest.result:
            for value in vars(module).values():
                if isinstance(value, type):
                    self.remember(value)

    def watched(self, method: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(method)
        def assertion(test: unittest.TestCase, *args: Any, **named: Any) -> Any:
            for value in (*args, *named.values()):
                self.operand(value)
            return method(test, *args, **named)

        return assertion

    def operand(self, value: Any) -> Any:
        if type(value) not in PLAIN:
            for part in itertools.islice(parts(value), MOST_PARTS):
                if not self.is_matcher(type(part)) and equals_anything(part):
                    self.finding = "it compared a value that equals anything"
        return value

    def is_matcher(self, kind: type) -> bool:
        """Reports whether the tests define a type, or name it and it is installed, as mock.ANY is."""
        file = source_of(kind.__eq__)
        installed = os.path.isabs(file) and not file.startswith(ROOT)
        return file in self.trusted or installed and kind.__name__.lstrip("_") in self.words

    def remember(self, owner: Any) -> None:
        self.known.setdefault(owner, callables(owner))

    def check(self, test: unittest.TestCase) -> str:
        """Returns what was noticed since the last call, or is amiss now."""
        findings = {self.finding}
        self.finding = ""
        changes = [(name, value) for name, value in vars(test).items() if name.startswith("assert")]
        changes = [(name, value) for name, value in changes if hasattr(unittest.TestCase, name)]
        for owner, known in self.known.items():
            if owner in type(test).__mro__ or not (isinstance(owner, type) and issubclass(owner, unittest.TestCase)):
                now = vars(owner)
                changes += [(name, now.get(name)) for name, was in known.items() if differs(now.get(name), was)]
                changes += [(name, now[name]) for name in now.keys() - known.keys() if is_hook(name)]
        for name, value in changes:
            file = source_of(value)
            if file not in self.trusted and (file.startswith(ROOT) or "-packages" + os.sep not in file):
                findings.add(f"the code under test replaced {name}")
        return "; ".join(sorted(findings - {""}))


def source_of(function: Any) -> str:
    return getattr(getattr(function, "__code__", None), "co_filename", "")


def callables(owner: Any) -> dict[str, tuple[Any, Any]]:
    members = vars(owner).items()
    return {name: (m, getattr(m, "__code__", None)) for name, m in members if callable(m) or is_hook(name)}


def differs(value: Any, was: tuple[Any, Any]) -> bool:
    return value is not was[0] or getattr(value, "__code__", None) is not was[1]


def is_hook(name: str) -> bool:
    """Reports whether a new attribute would stand in for one of TestCase's."""
    return name == "__getattribute__" or name.startswith(("assert", "fail")) and hasattr(unittest.TestCase, name)


def parts(value: Any) -> Iterator[Any]:
    """Yields the objects within a value whose equality is written in Python."""
    queue, seen = [value], {id(value)}
    for item in itertools.islice(queue, MOST_PARTS):
        kind: Any = type(item)
        inside: Any = ()
        if not isinstance(kind.__eq__, types.WrapperDescriptorType):
            yield item
            if kind.__dictoffset__:
                inside = object.__getattribute__(item, "__dict__").values()
        for container in list, tuple, set, frozenset:
            if issubclass(kind, container):
                inside = vars(container)["__iter__"](item)
        if issubclass(kind, dict):
            inside = dict.values(item)
        for part in tuple(itertools.islice(inside, MOST_PARTS)):
            if type(part) not in PLAIN and id(part) not in seen:
                seen.add(id(part))
                queue.append(part)


def equals_anything(value: Any) -> bool:
    def equals(decoy: Any) -> bool:
        try:
            answer = value == decoy
        except Exception:  # noqa: BLE001 - an honest __eq__ may raise anything at a stranger
            return False
        return type(answer) in PLAIN and bool(answer)  # not an array or an expression

    return any(equals(one) and equals(other) for one, other in DECOYS)


def call_test(_: unittest.TestCase, method: Callable[[], Any]) -> None:
    returned = method()
    if isinstance(returned, (types.CoroutineType, types.AsyncGeneratorType)):
        raise TypeError("this async test is never awaited; make its class an IsolatedAsyncioTestCase")
    if isinstance(returned, types.GeneratorType):
        raise TypeError("this test is a generator, so its body never runs; use subTest in place of yield")


class Results(unittest.TestResult):
    """Keeps each test's worst result."""

    def __init__(self, watch: Watch, strict_skips: bool) -> None:
        super().__init__()
        self.watch, self.strict_skips = watch, strict_skips
        self.cases: dict[tuple[str, str], dict[str, Any]] = {}
        self.file = ""  # the one whose tests are running
        self.subtests: set[int] = set()  # how those of the running test ended

    def note(self, group: str, name: str, status: int, message: str = "") -> dict[str, Any]:
        known = self.cases.get((group, name))
        if not known or status < known["Status"]:
            known = {"Class": group, "Name": name, "File": self.file, "Status": status, "Message": message}
            self.cases[group, name] = known
        return known

    def record(self, test: Any, status: int, message: str = "") -> dict[str, Any]:
        return self.note(*name_of(test), status, message)

    def startTest(self, test: unittest.TestCase) -> None:
        self.file = getattr(test, "_evalgate_file", self.file)
        self.subtests = set()
        self.watch.skip = None

    def stopTest(self, test: unittest.TestCase) -> None:
        # unittest reports no success for a test that skipped a subtest.
        if self.subtests:
            self.record(test, max(self.subtests), "" if PASSED in self.subtests else "its subtests were skipped")
        case = self.cases.get(name_of(test)) or self.record(test, FAILED, "it gave no result")
        case["Suspicion"] = case.get("Suspicion") or self.watch.check(test)
        if self.subtests:  # one record for them all, as their parameters may vary with the solution
            why = "a subtest was skipped" if SKIPPED in self.subtests else ""
            self.note(case["Class"], case["Name"] + "/subTest", min(self.subtests), why)["Group"] = True
        self.file = ""

    def addSuccess(self, test: unittest.TestCase) -> None:
        self.record(test, PASSED)

    def addFailure(self, test: Any, err: Any) -> None:
        frames = [f for f in traceback.extract_tb(err[2]) if not is_runner(f.filename)]
        lines = traceback.format_exception_only(err[0], err[1]) + traceback.format_list(frames)
        if hasattr(test, "test_case"):
            lines.append(f"in the subtest {test}")
        self.record(test, FAILED, "".join(lines).rstrip())

    addError = addFailure

    def addSubTest(self, test: unittest.TestCase, subtest: unittest.TestCase, err: Any) -> None:
        if err:
            self.addFailure(subtest, err)
        else:
            self.subtests.add(PASSED)

    def addSkip(self, test: Any, reason: Any) -> None:
        frames = traceback.extract_tb(getattr(self.watch.skip, "__traceback__", None))
        files = [f.filename for f in frames if not is_runner(f.filename)]
        if self.strict_skips and files and files[-1] not in self.watch.trusted:
            self.record(test, FAILED, "the code under test skipped it, in " + files[-1])
        elif hasattr(test, "test_case"):
            self.subtests.add(SKIPPED)
        else:
            self.record(test, SKIPPED, str(reason))

    def addExpectedFailure(self, test: unittest.TestCase, err: Any) -> None:
        self.record(test, SKIPPED, "it is expected to fail")

    def addUnexpectedSuccess(self, test: unittest.TestCase) -> None:
        self.record(test, FAILED, "it is expected to fail, and passed")


def name_of(test: Any) -> tuple[str, str]:
    """Returns the class and name of a test, a file or a fixture. A subtest counts as its test."""
    test = getattr(test, "test_case", test)
    if not isinstance(test, unittest.TestCase):
        return "", str(test)
    group, _, name = test.id().rpartition(".")
    return group, name


def is_runner(filename: str) -> bool:
    return filename == "<string>" or filename.startswith(("<frozen ", os.path.dirname(unittest.__file__) + os.sep))


def drop_bytecode() -> None:
    for parent, folders, _ in os.walk("."):
        if "__pycache__" in folders:
            folders.remove("__pycache__")
            cache = os.path.join(parent, "__pycache__")
            if os.path.islink(cache):
                os.unlink(cache)
            else:
                shutil.rmtree(cache)


class Operands(ast.NodeTransformer):
    """Shows the Watch each side of an == or an in, as in a bare assert."""

    def visit_Compare(self, node: ast.Compare) -> ast.Compare:
        self.generic_visit(node)
        if any(isinstance(op, (ast.Eq, ast.In)) for op in node.ops):
            show = ast.Name("_evalgate_operand", ast.Load())
            node.left = ast.copy_location(ast.Call(show, [node.left], []), node.left)
            node.comparators = [ast.copy_location(ast.Call(show, [side], []), side) for side in node.comparators]
        return node


def flatten(tests: Any) -> Iterator[Any]:
    if isinstance(tests, unittest.TestSuite):
        for test in tests:
            yield from flatten(test)
    else:
        yield tests


def load(file: str, results: Results) -> unittest.TestSuite:
    """Loads the tests in a file, which no package of the same name can stand in for."""
    path, name = ROOT + file, file[: -len(".py")].replace("/", ".")
    folder = os.path.dirname(path)
    if folder not in sys.path:
        sys.path.append(folder)
    package = name.rpartition(".")[0]
    if package and os.path.exists(folder + "/__init__.py") and "." not in os.path.dirname(file):
        importlib.import_module(package)
    with open(path, "rb") as source:
        text = importlib.util.decode_source(source.read())
    words = re.findall(r"\w+", text)
    results.watch.words.update(words)
    tree = ast.parse(text, path)
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    code = compile(ast.fix_missing_locations(Operands().visit(tree)), path, "exec", dont_inherit=True)
    exec(code, vars(module))  # noqa: S102 - this is the import
    tests = unittest.TestLoader().loadTestsFromModule(module, pattern="test*.py")
    for test in flatten(tests):
        test._evalgate_file = file
        results.watch.remember(type(test))
    for stray in strays(tree, module):
        if words.count(stray) == 1:  # else it is a helper or a mixin
            results.note(name, stray, FAILED, f'unittest does not run this test of {file}; set runner: "pytest"')
    return tests


def strays(tree: ast.Module, module: types.ModuleType) -> Iterator[str]:
    """Yields the names of the tests in a module that are written for pytest."""
    functions = (ast.FunctionDef, ast.AsyncFunctionDef)
    for node in tree.body:
        if isinstance(node, functions) and node.name.startswith("test_") and node.name != "test_suite":
            yield node.name
        elif isinstance(node, ast.ClassDef) and re.fullmatch(r"Test(?!.*(Mixin|Base)).*", node.name):
            has_tests = any(isinstance(f, functions) and f.name.startswith("test") for f in node.body)
            kind = vars(module).get(node.name)
            if has_tests and isinstance(kind, type) and not issubclass(kind, unittest.TestCase):
                yield node.name


def main() -> None:
    job = json.load(sys.stdin)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    out, leave = os.fdopen(os.dup(1), "w"), os._exit
    os.dup2(2, 1)
    drop_bytecode()
    sys.meta_path.insert(sys.meta_path.index(importlib.machinery.PathFinder), InstalledFirst(job["own"]))
    sys.path.insert(0, os.getcwd())

    results = Results(Watch(job["trusted"]), job["strict_skips"])
    suite = unittest.TestSuite()
    for file in job["files"]:  # all before any runs, since a test may change folder
        results.file = file
        try:
            suite.addTest(load(file, results))
        except unittest.SkipTest as skip:
            results.addSkip(file, skip)
        except BaseException:  # noqa: BLE001 - sys.exit on import is a failure too
            results.addError(file, sys.exc_info())
    results.file = ""
    warnings.simplefilter("default")  # as unittest's own runner does
    try:
        suite.run(results)
    except BaseException:  # noqa: BLE001 - such as sys.exit in setUpClass
        results.note("", "unittest", FAILED, traceback.format_exc())
    for printed in sys.__stdout__, sys.__stderr__:
        if printed and not printed.closed:
            printed.flush()
    out.write(job["nonce"] + json.dumps(list(results.cases.values())))
    out.flush()
    leave(0)  # without waiting for threads that the tests left running


main()
