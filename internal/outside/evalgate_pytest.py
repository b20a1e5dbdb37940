# mypy: disable-error-code="import-not-found, misc, untyped-decorator"
"""A pytest plugin that makes one trial of each test in $EVALGATE_TASKS_FILE, or of all if that is empty."""

from __future__ import annotations

import os
from collections.abc import Generator
from pathlib import Path
from typing import Any

import pytest
from _pytest.junitxml import bin_xml_escape, mangle_test_address

# The options, of pytest and its plugins, that stop early, skip by an earlier result or try again.
OVERRIDES = {
    "maxfail": 0,
    "usepdb": False,
    "lf": False,
    "stepwise": False,
    "stepwise_skip": False,
    "stepwise_reset": False,
    "continue_on_collection_errors": False,
    "testmon": False,
    "reruns": 0,
    "force_reruns": None,
}

# Read now, since a conftest.py may clear the environment.
ASKED = set(Path(os.environ["EVALGATE_TASKS_FILE"]).read_text(encoding="utf-8").split("\n")) - {""}

mishaps: list[object] = []


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config: pytest.Config) -> None:
    for name, value in OVERRIDES.items():
        if hasattr(config.option, name):
            setattr(config.option, name, value)


def task_id(item: pytest.Item) -> str:
    """Returns the test's class and name, as the JUnit report has them."""
    *outer, name = mangle_test_address(item.nodeid)
    parts = [item.config.option.junitprefix, *outer, bin_xml_escape(name)]
    return ".".join(filter(None, parts)).strip()


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> Generator[None, None, None]:
    yield  # other plugins rename tests and add marks
    if ASKED:
        config.hook.pytest_deselected(items=[item for item in items if task_id(item) not in ASKED])
        items[:] = [item for item in items if task_id(item) in ASKED]
    for item in items:
        for node in item.listchain():
            node.own_markers[:] = [mark for mark in node.own_markers if mark.name != "flaky"]
    if config.pluginmanager.has_plugin("flaky"):  # its decorator leaves no mark
        config.pluginmanager.unregister(name="flaky")


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtest_makereport() -> Generator[None, Any, None]:
    """Counts an expected failure as a failure. As a skip, its task would come and go with the agent's luck."""
    report = (yield).get_result()
    if report.when == "call" and report.skipped and hasattr(report, "wasxfail"):
        report.outcome = "failed"
        del report.wasxfail


def pytest_collectreport(report: pytest.CollectReport) -> None:
    if report.failed:
        mishaps.append(report)


def pytest_keyboard_interrupt(excinfo: object) -> None:
    mishaps.append(excinfo)


def pytest_sessionfinish(session: pytest.Session) -> None:
    """Keeps a run that missed tests from exiting with 0 or 1, as it can under xdist or by pytest.exit."""
    if mishaps and not hasattr(session.config, "workerinput"):
        session.exitstatus = pytest.ExitCode.INTERRUPTED
