"""The handout among Colab's packages, and the whole kit on systems that have no compiler."""

import json
import os
import subprocess
import sys

import nbformat
import pytest
from nbclient import NotebookClient
from playwright.sync_api import expect
from pytest import approx

from minimr.views import PRESETS
from tests.browser import IN_BROWSER, chromium, watched_page  # noqa: F401
from tests.course.courses import ROOT, Course
from tests.views.pages import networkx_ranks, ranks_on

# All that the kit could touch, as Colab's makers list it in googlecolab/backend-info, August 2026.
# Colab has Dask, and does not have its `distributed`.
COLAB = """ipython==7.34.0 ipykernel==6.17.1 ipywidgets==7.7.1 anywidget==0.9.21 fsspec==2025.3.0
    chardet==5.2.0 psutil==5.9.5 numpy==2.1.3 networkx==3.6.1 matplotlib==3.10.0 click==8.4.2
    jinja2==3.1.6 traitlets==5.7.1 jupyter-client==7.4.9 dask==2026.7.1 tqdm pip"""
SYSTEMS = [
    f"{processor}-{system}"
    for processor in ("x86_64", "aarch64")
    for system in ("pc-windows-msvc", "apple-darwin", "manylinux_2_28")
]


def uv(*arguments):
    return subprocess.check_output(["uv", *map(str, arguments)], text=True)


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    course = Course.sample(tmp_path_factory.mktemp("elsewhere") / "course")
    course.press("generate_assignment")
    course.command("handout")
    return course


@pytest.mark.parametrize("system", SYSTEMS)
def test_what_is_installed_by_default_has_a_wheel(course, system):
    command = ["pip", "compile", "-q", "--no-header", "--python-version=3.13"]
    command += [f"--python-platform={system}"]
    uv(*command, ROOT / "pyproject.toml")  # after which all that is needed has been fetched
    for project in (ROOT, course.root / "handout" / "kit"):
        again = [*command, "--offline", project / "pyproject.toml"]
        assert uv(*again) == uv(*again, "--only-binary=:all:")


def run_alone(notebook, python, folder):
    """Run a notebook in an empty folder, with that Python's kernel."""
    folder.mkdir()
    client = NotebookClient(notebook, timeout=180, resources={"metadata": {"path": folder}})
    client.create_kernel_manager().kernel_spec.argv[0] = str(python)
    return client.execute()


@IN_BROWSER
def test_a_notebook_works_alone_in_colab_and_grades_as_clean(course, tmp_path, chromium):  # noqa: F811
    python = tmp_path / "colab" / "bin" / "python"
    uv("venv", "-q", "-p", sys.executable, tmp_path / "colab")
    uv("pip", "install", "-q", "-p", python, *COLAB.split())
    before = set(uv("pip", "freeze", "-q", "-p", python).splitlines())
    handout = course.root / "handout"

    def first_cell(name, in_colab=True, **settings):
        (setup, *_) = nbformat.read(next(handout.glob(f"colab/{name}*")), 4).cells
        start = "import sys; sys.modules['google.colab'] = sys\n" * in_colab
        there = {"cwd": tmp_path, "env": os.environ | settings, "input": start + setup.source}
        return subprocess.run([python, "-"], capture_output=True, text=True, **there)

    def packages():
        return set(uv("pip", "freeze", "-q", "-p", python).splitlines())

    offline = first_cell("08-", PIP_NO_INDEX="1")
    assert ("ready" in offline.stdout, "could not be set up" in offline.stderr) == (False, True)

    lesson = nbformat.read(next(handout.glob("colab/09-*")), 4)
    lesson.cells.append(nbformat.v4.new_code_cell("rank_flow('four pages')"))
    outputs = run_alone(lesson, python, tmp_path / "lesson").cells[-1].outputs
    (added,) = before ^ packages()
    assert added.startswith("minimr")
    assert "the copy for Colab" in first_cell("08-", in_colab=False).stderr
    assert before ^ packages() == {added}
    assert first_cell("08-").stdout == "minimr is ready.\n"
    assert before | {"distributed==2026.7.1"} < packages()

    page, errors = watched_page(chromium, reduced_motion="reduce")
    page.set_content("<iframe width=1200 height=800 sandbox='allow-scripts'></iframe>")
    html = "".join(output.data.get("text/html", "") for output in outputs)
    page.locator("iframe").evaluate("(frame, html) => frame.srcdoc = html", html)
    player = page.frame_locator("iframe").locator(".mr")
    expect(player).to_have_attribute("data-positions", "101")
    player.get_by_label("Damping", exact=True).fill("0.3")
    expect(player).to_have_attribute("data-damping", "0.3")
    assert ranks_on(player) == approx(networkx_ranks(PRESETS["four pages"], 0.3), abs=6e-4)
    assert errors == []

    work = nbformat.read(next(handout.glob("colab/assignments/*/*.ipynb")), 4)
    for cell, solved in zip(work.cells[1:], course.notebook().cells, strict=True):
        cell.source = "".join(solved["source"])
    saved = json.loads(nbformat.writes(run_alone(work, python, tmp_path / "work")))
    assert "The highest bid – all checks pass" in json.dumps(saved, ensure_ascii=False)
    saved |= {"nbformat_minor": 0, "metadata": {"colab": {}}}  # as Colab saves it
    for cell in saved["cells"]:
        del cell["id"]
    course.submit("ada", saved)
    course.press("autograde", "ada")
    row = course.quick_grades()["ada"]
    assert (row["status"], row["notes"], row["score"]) == ("graded", "", "6.0")
