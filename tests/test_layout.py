"""Imports run one way."""

import ast
import collections
import os
import subprocess
import sys
from graphlib import TopologicalSorter
from pathlib import Path

from minimr.support import blame

ROOT = Path(__file__).parents[1]
MODULES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for package in ("minimr", "autograder")
    for path in (ROOT / package).rglob("*.py")
}


def imports_of(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            for alias in node.names:
                inner = f"{node.module}.{alias.name}"
                yield inner if inner in MODULES else node.module


def test_the_only_cycle_is_a_run_showing_itself():
    graph = {name: set(imports_of(path)) & MODULES.keys() for name, path in MODULES.items()}
    graph["minimr.support.runs"].remove("minimr.views")
    order = list(TopologicalSorter(graph).static_order())
    assert order.index("minimr.mapreduce") < order.index("autograder.marking")
    for name in (name for name in graph if name.startswith("minimr")):
        assert not any(other.startswith("autograder") for other in graph[name])


def test_importing_minimr_loads_only_the_standard_library():
    code = "import sys; a = set(sys.modules); import minimr; print(*set(sys.modules) - a)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    others = {name.partition(".")[0] for name in loaded} - sys.stdlib_module_names
    assert {name for name in others if not name.startswith("_sysconfig")} == {"minimr"}


def test_a_library_is_known_when_python_reaches_it_through_a_link(tmp_path, monkeypatch):
    (tmp_path / "opt").symlink_to(os.path.dirname(os.__file__))
    monkeypatch.setattr("sysconfig.get_path", lambda name: str(tmp_path / "opt"))
    is_library = blame.is_library.__wrapped__
    assert is_library(collections.__file__)
    assert is_library(str(tmp_path / "opt" / "collections" / "__init__.py"))
    assert not is_library(str(tmp_path / "mine.py"))
