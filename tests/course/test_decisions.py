"""Decisions by hand with no browser: assistants' files, the rubric, and what brings one back."""

import json
import re

import pytest

from tests.course.courses import Course, answer, essay, graded, task

RUBRIC = """### BEGIN SOLUTION
It is $x^2$.

- {} points: Names the ant.
- 1 point: {}
### END SOLUTION"""
TEST = (
    "assert one() == 1\n### BEGIN HIDDEN TESTS\nassert one() != 'top secret'\n### END HIDDEN TESTS"
)
ANIMALS = ["an ant", "a bee", "an ant and a bee", "a cow"]


def cells(ant=2, bee="Names the bee."):
    why = essay("why")
    why.source = RUBRIC.format(ant, bee)
    return [answer("one", "def one():\n    return 1"), graded("test", TEST, 3), why]


def class_of(size, folder, in_doubt=()):
    course = Course.ordinary(folder, cells())
    course.press("generate_assignment")
    for n in range(size):
        work = course.notebook().write("why", f"Essay {n} has {ANIMALS[n % 4]}.")
        course.submit(f"pupil{n}", work.write("one", "import polars") if n in in_doubt else work)
    return course


def data_in_the_file(course):
    text = (course.root / "marking/hw-Ann.html").read_text()
    return json.loads(re.search(r'id="data">(.*?)</script>', text)[1])


def sent_back(course, **changes):
    """What the page in Ann's file saves, once she has ticked the bee in her first answer."""
    data = data_in_the_file(course)
    shown = {key: data["answers"][0][key] for key in ("id", "basis", "version")}
    own = {"who": "Ann", "source": "Ann's", "at": 1e12, "mark": 1, "extra": None, "comment": ""}
    own["items"] = ["Names the ant.", "Names the bee."]
    decision = shown | own | {"ticks": {"Names the bee.": 1}} | changes
    return json.dumps({"format": 1, "book": data["book"], "decisions": [decision]})


def test_a_bad_file_is_refused_in_a_sentence_and_nothing_is_taken(tmp_path):
    course, other = (class_of(1, tmp_path / name) for name in ("ours", "other"))
    for each in (course, other):
        each.standing()
        each.command("share", "hw", "Ann")
    (good := tmp_path / "good.json").write_text(sent_back(course))
    wrong = [{"mark": 6}, {"mark": "1"}, {"mark": None}, {"mark": float("nan")}, {"ticks": []}]
    texts = [sent_back(other), sent_back(course)[:-9], "[]", "", "<!doctype html>"]
    for text in texts + [sent_back(course, **changes) for changes in wrong]:
        (tmp_path / "bad.json").write_text(text)
        said = course.command("take", good, tmp_path / "bad.json", ok=False)
        assert ("bad.json" in said, "\n" in said) == (True, False)
    assert course.standing() == {"pupil0": "graded"}
    assert "cannot name a file" in course.command("share", "hw", "../Ann", ok=False)


@pytest.mark.parametrize(
    ("mark", "scores"), [(2, [7, "review", 3, 5]), (2.5, ["review", "review", "review", 5.5])]
)
def test_a_sum_follows_its_items_points_and_all_else_is_asked_again(tmp_path, mark, scores):
    def after(**rubric):
        course.write_source(cells(**rubric))
        row = course.quick_grades()["pupil0"]
        return row["status"] if row["to_do"] else float(row["score"])

    course = class_of(1, tmp_path)
    course.standing()
    course.command("share", "hw", "Ann")
    (tmp_path / "a.json").write_text(sent_back(course, mark=mark, ticks={"Names the ant.": 2}))
    course.command("take", "a.json")
    assert [after(ant=points) for points in (4, 6, -0.25, 2)] == scores
    assert after(bee="Names the bee.\n  Or the wasp.") == "review"
    assert "Or the wasp.” is new in the rubric" in course.quick_grades()["pupil0"]["notes"]
    source = course.source / "hw.ipynb"
    source.write_text(source.read_text().replace("the ant", "the fly"))
    assert "has changed in the rubric" in course.quick_grades()["pupil0"]["notes"]


def test_a_mark_follows_its_cell_into_a_task_and_back_and_a_new_scheme_is_noticed(tmp_path):
    def after(cell, generating=True):
        course.write_source([*cells()[:2], cell])
        if generating:
            course.press("generate_assignment")
        return course.standing()["pupil0"]

    course = class_of(1, tmp_path)
    course.standing()
    course.mark("pupil0", "why", 4)
    scheme = "Say.\n=== BEGIN MARK SCHEME ===\n- {} points: Ant.\n=== END MARK SCHEME ==="
    assert after(task("why", scheme.format(2), 5)) == 7
    assert after(task("why", scheme.format(4), 5), generating=False) == "review"
    assert after(cells()[2]) == 7


def test_a_decision_about_earlier_work_does_not_block_one_about_todays(tmp_path):
    course = class_of(1, tmp_path)
    for at, essay_text in enumerate(["A bee.", "Another bee."]):
        course.submit("pupil0", course.notebook().write("why", essay_text))
        course.standing()
        course.command("share", "hw", "Ann")
        (tmp_path / f"{at}.json").write_text(sent_back(course, at=1e12 + at))
    course.command("take", "0.json", "1.json")
    assert course.standing() == {"pupil0": 4}


def test_a_kept_mark_returns_with_the_upload_for_which_it_was_kept(tmp_path):
    course = class_of(1, tmp_path, in_doubt=[0])
    course.standing()
    course.mark("pupil0", "why", 1)
    course.command("share", "hw", "Ann")
    (tmp_path / "a.json").write_text(sent_back(course, mark=None, ticks={}))
    course.command("take", "a.json")
    extra = course.submit("pupil0", b"%PDF", "more.pdf")
    assert course.standing() == {"pupil0": "review"}
    extra.unlink()
    assert course.standing() == {"pupil0": 1}


def test_the_report_lists_like_essays_and_solution_markers_and_changes_no_mark(tmp_path):
    scheme = "Plot.\n=== BEGIN MARK SCHEME ===\n- 3 points: Axes.\n=== END MARK SCHEME ==="
    course = Course.ordinary(tmp_path, [*cells(), task("plot", scheme)])
    course.press("generate_assignment")
    essays = {"ada": "it is X^2", "bob": "So, it is!", "cy": "so it is", "di": "Mine."}
    for who, text in (essays | {"ed": cells()[2].source}).items():
        course.submit(who, course.notebook().write("why", text))
    assert set(course.standing().values()) == {"graded"}
    course.command("report")
    page = (tmp_path / "report.html").read_text()
    assert "<td>the model answer</td><td>ada, ed</td>" in page
    assert "<td>each other</td><td>bob, cy</td>" in page and "model answers: ed." in page
    course.command("share", "hw", "Ann")
    assert '["Axes.", 3.0' in (tmp_path / "marking/hw-Ann.html").read_text()


def test_each_question_is_shown_with_the_cells_that_answer_it(tmp_path):
    first, test, why = cells()
    again, plot = graded("again", "assert one()"), answer("plot", "drawn = 1")
    course = Course.ordinary(tmp_path, [first, test, again, task("task", "Draw."), plot, why])
    course.press("generate_assignment")
    course.submit("ada", course.notebook().write("one", "import polars"))
    course.standing()
    course.command("share", "hw", "Ann")
    data = data_in_the_file(course)
    html = {a["question"]: str([data["cells"][key] for key in a["cells"]]) for a in data["answers"]}
    assert {name for name in html if "import polars" in html[name]} == {"test", "again"}
    assert {name for name in html if "drawn" in html[name]} == {"task"}
