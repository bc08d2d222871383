"""Rules that keep the code base navigable."""

import ast
import inspect
import re
import sys
import tomllib
import typing
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest

import valuegym

ROOT = Path(__file__).parents[1]
FOLDERS = ("valuegym", "sandbox", "environments", "harness", "rubrics")
SOURCES = {path.resolve() for each in FOLDERS for path in (ROOT / each).rglob("*.py") if "builtin" not in path.parts}
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())


def nodes(kind):
    return [node for path in SOURCES for node in ast.walk(ast.parse(path.read_text())) if isinstance(node, kind)]


def canonical(requirement):
    return re.match(r"[\w.-]+", requirement)[0].lower().replace("_", "-")


def test_all_that_is_imported_is_declared():
    imported = {alias.name for node in nodes(ast.Import) for alias in node.names}
    imported |= {node.module for node in nodes(ast.ImportFrom) if not node.level}
    outside = {name.partition(".")[0] for name in imported} - set(sys.stdlib_module_names) - {"valuegym", "worker"}
    outside -= {"compression"}  # in the standard library from Python 3.14, and imported only there
    outside -= {"_typeshed"}  # the type checker's own
    extras = [
        each for name, extra in PROJECT["project"]["optional-dependencies"].items() if name != "dev" for each in extra
    ]
    declared = set(map(canonical, PROJECT["project"]["dependencies"] + extras))
    providers = packages_distributions()
    assert [name for name in outside if declared.isdisjoint(map(canonical, providers.get(name, [name])))] == []


def test_every_package_is_installed():
    folders = {path.parent.relative_to(ROOT.resolve()).parts for path in SOURCES}
    packages = {".".join(parts if parts[0] == "valuegym" else ("valuegym", *parts)) for parts in folders}
    assert packages == set(PROJECT["tool"]["setuptools"]["packages"])


def test_every_file_of_data_is_installed():
    patterns = ["*.py", "*.pyc", ".*", "README.md", *PROJECT["tool"]["setuptools"]["package-data"]["*"]]
    files = [path for each in FOLDERS for path in (ROOT / each).rglob("*") if path.is_file()]
    assert [path for path in files if not any(map(path.match, patterns))] == []


@pytest.mark.parametrize("name", valuegym.__all__)
def test_an_export_says_what_it_is_and_returns_only_what_is_public(name):
    exported = getattr(valuegym, name)
    assert not vars(exported)["__doc__"].startswith(name) if inspect.isclass(exported) else exported.__doc__
    if inspect.isfunction(exported):
        returned = typing.get_type_hints(exported)["return"]
        assert not returned.__module__.startswith("valuegym") or getattr(valuegym, returned.__name__) is returned
