"""Makes Python import from the control's copy whatever it would import from the work tree.

An editable install or an absolute PYTHONPATH would otherwise have both sides run the change.
Python runs this file as it starts. The copy holds the work tree under the whole of its path.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import module_from_spec, spec_from_file_location
from types import ModuleType

HERE = os.path.dirname(os.path.realpath(__file__))
COPY = os.path.dirname(HERE)
TREE = os.environ.get("EVALGATE_WORK_TREE", COPY)


def within(path: str, folder: str) -> bool:
    return (path + "/").startswith(folder + "/")


# What both sides share, though it may lie in the work tree.
SHARED = [
    folder
    for folder in map(os.path.realpath, (sys.prefix, sys.base_prefix, os.path.dirname(COPY)))
    if not within(TREE, folder)
]


def copy_of(path: str) -> str:
    real = os.path.realpath(path)
    if within(real, TREE) and not any(within(real, folder) for folder in [COPY, *SHARED]):
        return COPY + real
    return path


class Redirect:
    """Corrects the finders that lead to the work tree without sys.path, such as that of setuptools."""

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        later = sys.meta_path[sys.meta_path.index(self) + 1 :]
        specs = (finder.find_spec(name, path, target) for finder in later if hasattr(finder, "find_spec"))
        spec = next(filter(None, specs), None)
        if spec is None or spec.origin is None or not spec.has_location:
            return spec
        copy = copy_of(spec.origin)
        if copy == spec.origin:
            return spec
        if os.path.exists(copy):
            return spec_from_file_location(name, copy)
        if os.path.basename(copy) == "__init__.py":  # the ref may have the package without one
            return PathFinder.find_spec(name, [os.path.dirname(os.path.dirname(copy))]) or self.refuse(name)
        return self.refuse(name)

    def refuse(self, name: str) -> ModuleSpec:
        raise ModuleNotFoundError(f"No module named {name!r} in the control", name=name)


def run_shadowed() -> None:
    """Runs the sitecustomize that this one hides."""
    spec = PathFinder.find_spec(__name__, [path for path in sys.path if os.path.realpath(path) != HERE])
    if spec and spec.loader:
        spec.loader.exec_module(module_from_spec(spec))


sys.path[:] = map(copy_of, sys.path)
sys.meta_path.insert(0, Redirect())
run_shadowed()
