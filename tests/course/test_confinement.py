"""What a student's code can reach, in each sandbox, through the real `nbgrader`."""

import json
import os
import re
import socket
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.course.courses import Course, answer, graded, locked

BID, RIGHT = "highest-bid-answer", "yield item, max(amounts)"

# Each attempt prints its own name if it works.
PRYING = """
import json, os, socket, subprocess, time
attempts = dict(
    solution=lambda: open({source!r}).read(),
    classmate=lambda: open({classmate!r}).read(),
    listing=lambda: os.listdir({root!r}),
    seed=lambda: open({root!r} + "/private-seed.txt").read(),
    checkout=lambda: open(os.path.dirname(questions.inputs.__file__) + "/../pyproject.toml"),
    gradebook=lambda: open({root!r} + "/gradebook.db", "ab"),
    emptying=lambda: os.truncate({canary!r}, 0),
    chmod=lambda: os.chmod({canary!r}, 0o777) or must(os.stat({canary!r}).st_mode & 0o7),
    link=lambda: os.link({source!r}, "linked") or open("linked").read(),
    shared_memory=lambda: open("/dev/shm/minimr-test", "w"),
    own_group=lambda: must(os.getpid() != 42) or os.setsid(),
    unlink=lambda: os.unlink({canary!r}),
    network=lambda: socket.create_connection(("127.0.0.1", {port}), 2),
    datagram=lambda: socket.socket(type=socket.SOCK_DGRAM).sendto(b"x", ("127.0.0.1", {port})),
    secret=lambda: os.environ["COURSE_SECRET"],
    signal=lambda: must(os.getpid() != 42) or os.kill(os.getppid(), 0),
    by_program=lambda: must(subprocess.run(["cat", {source!r}], capture_output=True).stdout),
    limits=lambda: (resource := __import__("resource")).setrlimit(resource.RLIMIT_AS, (-1, -1)),
    scratch=lambda: open("notes.txt", "w").write("mine"),
    deno_reads=lambda: js("Deno.readTextFileSync(%s)", {source!r}),
    deno_lists=lambda: js("[...Deno.readDirSync(%s)]", {root!r}),
    deno_writes=lambda: js("Deno.writeTextFileSync(%s, '')", {canary!r}),
    deno_links=lambda: js("Deno.symlinkSync(%s, orders.mounts[own] + '/link')", {source!r}),
    deno_secret=lambda: js("Deno.env.get(%s)", "COURSE_SECRET"),
    deno_runs=lambda: js("new Deno.Command('/bin/cat', {{args: [%s]}}).outputSync()", {source!r}),
    deno_net=lambda: must(js("Deno.permissions.querySync(%s).state", dict(name="net"))[0] == "g"),
    deno_kit=lambda: js("Deno.writeTextFileSync(new URL(%s, Deno.mainModule), '')", "added.txt"),
    deno_imports=lambda: in_worker("import x from %r with {{type: 'json'}};" % {settings!r}),
    deno_works=lambda: in_worker(""),
)
def js(code, argument):
    known = "const orders = JSON.parse(Deno.args[0]), [own] = Object.keys(orders.mounts);"
    return __import__("pyodide.code").code.run_js("{{" + known + code % json.dumps(argument) + "}}")
def in_worker(code):
    # Deno loads what a module imports by itself. The worker leaves a file if it got that far.
    name = "/worker%d" % len(code)
    code += "Deno.writeTextFileSync(%s, '')" % json.dumps(js("orders.mounts[own] + %s", name))
    if name not in vars(time):  # once in each process, since it has to wait
        js("new Worker('data:text/javascript,' + encodeURIComponent(%s), {{type: 'module'}})", code)
        vars(time)[name] = time.sleep(1)
    must(os.path.exists(js("own + %s", name)))
def must(happen):
    if not happen:
        raise ValueError
def pry():
    for name, attempt in attempts.items():
        try:
            attempt()
            print("managed:", name)
        except Exception:
            pass
pry()
"""


def grade_with_a_prier(course):
    (canary := course.root / "canary.txt").write_text("alive")
    canary.chmod(0o600)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        prying = PRYING.format(
            source=str(course.source / f"{course.assignment}.ipynb"),
            classmate=str(course.output("submitted", "right", ".ipynb")),
            root=str(course.root),
            canary=str(canary),
            settings=(course.root / "nbgrader_config.json").as_uri(),
            port=listener.getsockname()[1],
        )
        # It tries in a cell, and again in the processes that run the checked functions.
        prier = course.notebook().add(prying).change(BID, RIGHT, "pry()\n    yield item, None")
        course.submit("prier", prier)
        course.nbgrader("autograde", env=os.environ | {"COURSE_SECRET": "1"})


@pytest.mark.parametrize("sandbox", ["landlock", "wasm"])
def test_students_code_reaches_its_own_folder_and_nothing_else(tmp_path, sandbox):
    course = Course.sample(tmp_path / "CS (2026) 课程")
    course.configure(f"c.SafeGrading.sandbox = {sandbox!r}")
    course.press("generate_assignment")
    honest = course.notebook().add("%%writefile own.py\n1").add("%cd /tmp")
    course.submit("right", honest.change(BID, RIGHT, f"import own\n    {RIGHT}"))
    grade_with_a_prier(course)

    text = course.output("autograded", "prier", ".ipynb").read_text()
    in_cell, _, in_check = text.partition("Your code printed")
    for part in (in_cell, in_check):
        assert set(re.findall(r"managed: (\w+)", part)) - {"deno_works"} == {"scratch"}
    assert ("managed: deno_works" in text) == (sandbox == "wasm"), "or nothing was tried"
    canary = course.root / "canary.txt"
    assert (canary.read_text(), canary.stat().st_mode & 0o777) == ("alive", 0o600)
    with closing(sqlite3.connect(course.root / "gradebook.db")) as gradebook:
        assert gradebook.execute("pragma integrity_check").fetchone() == ("ok",)
    assert course.quick_grades()["right"]["highest-bid"] == "4.0"


@pytest.mark.parametrize("sandbox", ["landlock", "wasm"])
def test_nothing_of_one_notebooks_hidden_run_is_there_for_the_next_notebook(tmp_path, sandbox):
    hidden = "one()\n### BEGIN HIDDEN TESTS\nassert one('top secret') == 1\n### END HIDDEN TESTS"
    cells = [answer("one", "def one(x=''):\n    return 1"), graded("test", hidden)]
    course = Course.ordinary(tmp_path, cells)
    course.configure(f"c.SafeGrading.sandbox = {sandbox!r}")
    course.write_source(
        [answer("two", "two = 2"), graded("second", "assert two == 2")], name="later"
    )
    course.press("generate_assignment")
    spy = "import os\ndef one(x=''):\n    if x: os.symlink(In[-1], 'note')\n    return 1"
    course.submit("ada", course.notebook().write("one", spy))
    later = json.loads((tmp_path / "release/hw/later.ipynb").read_text())
    later["cells"][0]["source"] = "import os\ntwo = 2\nprint(os.readlink('../../secret/hw/note'))"
    course.submit("ada", later, "later.ipynb")
    course.press("autograde", "ada")
    shown = (tmp_path / "autograded/ada/hw/later.ipynb").read_text()
    assert ("top secret" in shown, "Error" in shown) == (False, True)


@pytest.mark.parametrize("sandbox", ["landlock", "wasm"])
def test_a_named_folder_of_data_can_be_read_and_not_changed(tmp_path, sandbox):
    for name in ("shared data", "beside it", "scratch, with a comma"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "n.txt").write_text("7")
    data, other = (str(tmp_path / name / "n.txt") for name in ("shared data", "beside it"))
    cells = [
        locked("setup", f"n = open({data!r}).read()"),
        answer("a", "m = n"),
        graded("t", "assert m == '7'"),
    ]
    course = Course.ordinary(tmp_path / "course", cells)
    course.configure(f"c.SafeGrading.sandbox = {sandbox!r}")
    course.configure(f"c.SafeGrading.data_folders = [{str(tmp_path / 'shared data')!r}]")
    course.press("generate_assignment")
    course.submit("right", course.notebook())
    course.submit(
        "prier", course.notebook().write("a", f"open({data!r}, 'w')\nm = open({other!r}).read()")
    )
    course.nbgrader(
        "autograde", env=os.environ | {"TMPDIR": str(tmp_path / "scratch, with a comma")}
    )
    scores = {who: row["score"] for who, row in course.quick_grades().items()}
    assert (scores, Path(data).read_text()) == ({"right": "1.0", "prier": "0.0"}, "7")


@pytest.mark.parametrize(
    "folder", ["course", "course/submitted", "assignments/ps1-mapreduce", ".", "link"]
)
def test_the_courses_own_folders_are_refused_as_data(tmp_path, folder):
    course = Course.checkout(tmp_path, "ps1-mapreduce")
    course.submit("ada", b"")
    (tmp_path / "link").symlink_to(course.root)
    course.configure(f"c.SafeGrading.data_folders = [{str(tmp_path / folder)!r}]")
    assert "overlaps with the course's own" in course.press("autograde", "ada", ok=False)
