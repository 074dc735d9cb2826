"""When a mark is final, and what a student is shown until it is."""

import copy
import json
import shutil

import nbformat
import pytest
from nbformat import v4

import autograder.course.course
from tests.course.courses import Course, answer, essay, graded, locked
from tests.course.terms import Facts, Term


@pytest.fixture
def term(tmp_path):
    term = Term(tmp_path, Facts())
    term.hand_in("ada", (3, "Because.", 12))
    term.grade()
    term.mark("ada", 5)
    return term


def standing(course, who="ada"):
    course.press("autograde", who)
    row = course.quick_grades()[who]
    return float(row["score"]), row["status"], row["to_do"]


def started(folder, cells):
    course = Course.ordinary(folder, cells)
    course.press("generate_assignment")
    return course


def decide(course, decision):
    if decision == "a comment":
        with course.gradebook() as book:
            book.find_comment("times", "hw", "hw", "ada").manual_comment = "You triple it."
            book.db.commit()
    else:
        course.mark("ada", "test", 2 if decision == "a mark" else None)


@pytest.mark.parametrize("decision", ["a mark", "a comment", "keeping the automatic mark"])
@pytest.mark.parametrize("change", ["the upload", "the points", "the test"])
def test_a_decision_stands_through_a_regrade_that_changes_nothing_and_no_other(
    tmp_path, decision, change
):
    term = Term(tmp_path, Facts())
    course = term.course
    term.hand_in("ada", (3, "Because.", 12))
    if decision != "a comment":
        course.submit("ada", b"which puts the lost mark in doubt", "notes.txt")
    term.grade()
    decide(course, decision)
    course.submit("ada", b"2027-01-13 12:00 UTC", "timestamp.txt")
    course.press("generate_assignment")
    assert standing(course)[1:] == ("graded", "mark why")

    if change == "the upload":
        course.submit("ada", course.notebook().write("times", "times = lambda x: 4 * x"))
    else:
        term.correct(
            *((2, True) if change == "the points" else (3, True)), test=3 + (change == "the points")
        )
    needs_nobody = (decision, change) == ("keeping the automatic mark", "the test")  # full marks
    assert ("look at test" in standing(course)[2]) != needs_nobody
    course.mark("ada", "test", 2)
    assert standing(course)[1:] == ("graded", "mark why")


@pytest.mark.parametrize("worth", [10, 4])
def test_a_mark_returns_with_the_points_for_which_it_was_given(term, worth):
    term.mark("ada", 4)
    term.correct(2, True, why=worth)
    assert standing(term.course) == (5, "review", "look at why again")
    assert "marked out of 5" in term.course.quick_grades()["ada"]["notes"]
    term.correct(2, True, why=5)
    assert standing(term.course) == (5, "graded", "")


def test_a_mark_for_an_essay_is_asked_again_when_a_pdf_comes_with_it(term):
    term.course.submit("ada", b"%PDF", "why.pdf")
    assert "look at why again" in standing(term.course)[2]


def test_only_a_real_change_makes_marks_stale(term):
    course, before = term.course, term.course.quick_grades()
    course.run("jupyter", "execute", "--inplace", course.source / "hw.ipynb")
    (course.source / "written-by-the-notebook.txt").write_text("1")
    for folder in (course.source, course.root / "release/hw", course.root / "submitted/ada/hw"):
        (folder / ".DS_Store").write_text("Finder's")
    assert (course.quick_grades(), term.send()) == (before, {"ada": 6})
    term.grade()
    (course.source / "written-by-the-notebook.txt").write_text("2")  # which grading has now read
    assert course.quick_grades()["ada"]["status"] == "ungraded"


@pytest.mark.parametrize("command", [["nbgrader", "export"], ["minimr-course", "report"]])
def test_no_command_reads_the_course_while_another_changes_it(term, command):
    with autograder.course.course.Course.find(term.course.root).locked():
        assert "Another command" in term.course.run(*command, ok=False).stderr


def test_a_blank_answer_stays_blank_when_its_question_is_reworded(tmp_path):
    question, hint = v4.new_markdown_cell("Why is it so?"), v4.new_markdown_cell("Think twice.")
    course = started(tmp_path, [*Facts().cells()[:2], question, essay("why"), hint])
    blank = course.notebook().write("why", "YOUR ANSWER HERE")
    typed = copy.deepcopy(blank)
    typed.cells[2]["source"] = "Why is it so? Because."
    for who, work in (("ada", blank), ("bob", typed)):
        course.submit(who, work)
    question.source = "Say why it is so."
    course.write_source([*Facts().cells()[:2], question, essay("why")])
    course.press("generate_assignment")
    assert (standing(course)[::2], standing(course, "bob")[2]) == ((3, ""), "mark why")
    question.source = "Say why it is not so."
    course.write_source([*Facts().cells()[:2], question, essay("why")])
    course.press("generate_assignment")
    assert course.quick_grades()["ada"]["status"] == "ungraded"


def test_a_file_that_the_source_notebook_wrote_is_not_taken_for_the_students(tmp_path):
    save = answer("save", "def save():\n    with open('out.txt', 'w') as f:\n        f.write('1')")
    course = started(tmp_path, [save, graded("test", "save()\nassert open('out.txt').read()")])
    course.submit("ada", course.notebook().write("save", "def save():\n    print(1)"))
    course.submit("bob", course.notebook())
    (course.source / "out.txt").write_text("1")
    assert course.standing() == {"ada": "review", "bob": 1}
    course.configure("c.Autograde.exclude_overwriting = {'hw': ['out.txt']}")
    assert course.quick_grades()["bob"]["status"] == "ungraded"


@pytest.mark.parametrize(
    "edited",
    [
        "import random\nRATE = 2\nRATE = 9\nrandom.seed(7)\nseen = []\nseen.append(1)\nMINE = RATE",
        "import random, os\nRATE = 9\nMINE = RATE\nrandom.seed(1)\nseen = []\nseen.append(5)",
    ],
    ids=["added", "changed"],
)
def test_what_is_added_to_a_locked_cell_runs_and_the_instructors_has_the_last_word(
    tmp_path, edited
):
    cells = [
        locked("setup", "import random\nRATE = 2\nrandom.seed(7)\nseen = []\nseen.append(1)"),
        answer("rate", "rate = RATE"),
        graded(
            "test", "assert (rate, seen, random.random()) == (2, [1], random.Random(7).random())"
        ),
    ]
    course = started(tmp_path, cells)
    course.submit("ada", course.notebook().write("setup", edited).write("rate", "rate = MINE"))
    assert standing(course) == (1, "repaired", "")


HIDDEN = "assert one(1) == 1\n### BEGIN HIDDEN TESTS\nassert one(2) == 1\n### END HIDDEN TESTS"


def test_a_loss_is_final_if_the_student_saw_it_or_nothing_was_odd(tmp_path):
    cells = [
        answer("one", "one = lambda x: 1"),
        graded("test", HIDDEN),
        graded("part", "one(1) / 1"),
    ]
    course = started(tmp_path, cells)

    def work(source):
        return course.notebook().write("one", source)

    reads_a_file = "one = lambda x: int(open('left-at-home.txt').read())"
    uploads = {
        "passed-there": work(reads_a_file).saved("test"),
        "scored-there": work("one = lambda x: 0.5").saved("part", "1.0"),
        "failed-there": work("one = lambda x: x.typo")
        .saved("test", error="AttributeError")
        .saved("part", error="AttributeError"),
        "lacked-the-file-there": work(reads_a_file)
        .saved("test", error="FileNotFoundError")
        .saved("part", error="FileNotFoundError"),
        "imports-in-the-test": work("one = lambda x: math.ceil(x / 9)").change(
            "test", "assert", "import math\nassert"
        ),
        "prints-in-the-test": work(reads_a_file)
        .change("test", "assert", "print()\nassert")
        .saved("test"),
        "never-ran": work(reads_a_file),
        "another-test": work(reads_a_file).write("test", "assert True").saved("test"),
        "fails-only-hidden": work("one = lambda x: x").saved("test").written_in("3.99.0"),
        "untouched": course.notebook(solved=False).written_in("3.99.0"),
    }
    for who, upload in uploads.items():
        course.submit(who, upload)
    course.press("autograde", "*")
    final = {who for who, row in course.quick_grades().items() if not row["to_do"]}
    assert final == {"fails-only-hidden", "untouched", "failed-there"}


def test_a_class_that_ran_its_notebooks_on_a_newer_python_has_nobody_in_review(tmp_path):
    course = Course.sample(tmp_path)
    course.press("generate_assignment")
    answers = {"right": "max(amounts)", "wrong": "min(amounts)", "typo": "mxa(amounts)"}
    answers |= {"partly": "max(0, *amounts)", "syntax": "max(amounts", "stale": "max(amounts)"}
    for who, code in answers.items():
        path = course.submit(
            who, course.notebook().change("highest-bid-answer", "max(amounts)", code)
        )
        course.submit(who, (course.source / "questions.py").read_bytes(), "questions.py")
        course.run("jupyter", "execute", "--inplace", "--allow-errors", path)
        ran = type(course.notebook())(json.loads(path.read_text())).written_in("3.99.0")
        course.submit(
            who, ran.change("highest-bid-answer", "max(", "min(") if who == "stale" else ran
        )
    course.press("autograde", "*")
    assert [who for who, row in course.quick_grades().items() if row["status"] == "review"] == [
        "stale"
    ]


def test_feedback_in_doubt_is_held_back_and_taken_out_of_the_exchange(term):
    assert term.send() == {"ada": 6}
    term.hand_in("ada", (3, "Something else.", 13))
    term.grade()
    for button in ("release_feedback", "generate_feedback", "release_feedback"):
        said = term.course.press(button, ok=False)
        assert "Held back the feedback for ada: first look at why again" in said
        assert term.pages("ada") == []
        assert not list(term.course.root.glob("feedback/*/*/*"))
    term.mark("ada", 2)
    assert term.send(generate=False) == {"ada": 3}


def test_the_page_for_an_earlier_upload_leaves_the_exchange_with_the_next_release(term):
    assert term.send() == {"ada": 6}
    term.hand_in("ada", (2, "Because.", 13))
    assert term.send() == {}  # since it has not been graded
    term.hand_in("ada", (3, "Because.", 14))
    term.grade()
    assert term.send() == {"ada": 6}
    term.hand_in("ada", (2, "Because.", 15))
    term.settle()
    shutil.rmtree(term.course.root / "feedback")
    assert term.send() == {"ada": 9}


def test_releasing_sends_todays_marks_and_comments_and_leaves_a_true_page_as_it_is(term):
    course, page = term.course, term.course.output("feedback", "ada", ".html")
    course.press("generate_feedback")
    page.write_text(page.read_text() + "See me.")
    course.nbgrader("release_feedback")
    assert term.pages("ada")[0].endswith("See me.")
    course.mark("ada", "why", 5, "Is a<b and b>c? **No.**")
    course.nbgrader("release_feedback")
    assert "Is a&lt;b and b&gt;c? <strong>No.</strong>" in term.pages("ada")[0]
    term.mark("ada", 1)
    assert term.send(generate=False) == {"ada": 2}


def test_a_page_with_an_unmarked_answer_shows_no_score_for_it_and_no_total(term):
    term.hand_in("team[1]", (2, "Because.", 12))
    term.course.press("autograde", "team[1]")
    term.course.press("generate_feedback", "team[1]")
    term.course.press("release_feedback", "team[1]")
    (page,) = term.pages("team[1]")
    body = page.partition("<body")[2]
    assert (body.count("not marked yet"), "not final" in body) == (2, True)
    assert ("Score" in body, "0 / 5" in body, "3 / 3" in body) == (False, False, True)


def test_the_report_has_names_and_extensions_and_says_what_is_not_final(term):
    term.hand_in("bob", (2, "Because.", 12))
    term.grade()
    term.extend("ada", 2)
    with term.course.gradebook() as book:
        book.update_or_create_student("ada", first_name="Ada", last_name="Lovelace")
    term.course.command("report")
    page = (term.course.root / "report.html").read_text()
    assert "<td>Ada Lovelace</td><td>graded</td>" in page
    assert "<td>2 days</td><td></td><td>6</td>" in page
    assert "<td>4 (not final)</td>" in page


def test_the_picture_in_a_model_answer_is_not_released_and_the_questions_is(tmp_path):
    question, model = v4.new_markdown_cell("![](attachment:my%20graph.png)"), essay("why")
    question.attachments = {"my graph.png": {"image/png": "R1JBUEg="}}
    model.update(source="![](attachment:it.png)", attachments={"it.png": {"image/png": "U0VDUkVU"}})
    course = started(tmp_path, [question, model])
    released = nbformat.writes(nbformat.read(course.root / "release/hw/hw.ipynb", 4))
    assert ("R1JBUEg=" in released, "U0VDUkVU" in released) == (True, False)


@pytest.mark.parametrize(
    "above", ["%%time\none = 1", "if True:\n    one = 1", "globals().update(one=1)"]
)
def test_a_first_attempt_in_a_raw_cell_gives_way_however_the_answer_is_defined(tmp_path, above):
    course = started(tmp_path, [answer("one", "one = 1"), graded("test", "assert one == 1")])
    work = course.notebook().write("one", "one = 2").add(above, 0)
    work.cell("one")["cell_type"] = "raw"
    course.submit("ada", work)
    assert standing(course) == (1, "repaired", "")
