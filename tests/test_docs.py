import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.cases import HADOOP_RANKS

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"))


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "python")], ids=lambda p: p.name)
def test_a_pages_python_examples_run_in_order(page, tmp_path):
    (tmp_path / "cells").write_text("\n".join(blocks(page, "python")), encoding="utf-8")
    as_in_a_notebook = "exec(compile(open('cells', 'rb').read(), 'cells', 'exec'))"
    command = [sys.executable, "-c", as_in_a_notebook]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_the_example_commands_run_and_reach_hadoops_ranks(tmp_path):
    (script,) = blocks(ROOT / "docs" / "commands.md", "sh")
    done = subprocess.run(["sh", "-ec", script], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    ranks = {page: float(rank) for page, rank in map(str.split, done.stdout.splitlines()[4:8])}
    assert ranks == pytest.approx(HADOOP_RANKS[10], rel=1e-6)


@pytest.mark.parametrize("page", PAGES, ids=lambda p: p.name)
def test_every_link_leads_to_a_file_and_a_heading(page):
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", page.read_text(encoding="utf-8")):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        if anchor:
            headings = re.findall(r"(?m)^#+ (.+)", target.read_text(encoding="utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
