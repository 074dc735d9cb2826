"""A term: resubmissions, moving deadlines, marks by hand, and corrections."""

import json
import os
import re
import shutil
import signal
import subprocess
import time
from random import Random

import pytest

import autograder.course.course
from autograder.course.course import Store
from tests.course.courses import Course, graded
from tests.course.terms import ZERO, Facts, PlatformTerm, Term

BID = "highest-bid-answer"


def summary(rows):
    return {who: (float(row["score"]), row["status"]) for who, row in rows.items()}


def test_a_term_through_the_real_commands(tmp_path):
    course = Course.sample(tmp_path / "course")
    course.configure(ZERO, "c.ExchangeCollect.check_owner = False")

    def as_student(who, step):
        home = tmp_path / who
        home.mkdir(exist_ok=True)
        (home / "nbgrader_config.py").write_text(
            f"c.Exchange.root = {str(course.root / 'exchange')!r}\n"
            f"c.Exchange.cache = {str(home / 'cache')!r}\n"
            f"c.CourseDirectory.course_id, c.CourseDirectory.student_id = 'minimr', {who!r}\n"
        )
        course.nbgrader(step, cwd=home)
        return home / course.assignment

    def hand_in(who, work, name="ps0-warm-up.ipynb"):
        (tmp_path / who / course.assignment / "ps0-warm-up.ipynb").unlink()
        (tmp_path / who / course.assignment / name).write_text(json.dumps(work))
        as_student(who, "submit")

    course.nbgrader("generate_assignment")
    course.nbgrader("release_assignment")
    for who in ("ada", "bob"):
        as_student(who, "fetch_assignment")
    hand_in("ada", course.notebook().change(BID, "max(amounts)", "min(amounts)"))
    partly = course.notebook().change(BID, "max(amounts)", "max(0, *amounts)")
    hand_in("bob", partly, "mine.ipynb")
    course.submit("cy", b"%PDF", "by-email.pdf")
    course.nbgrader("collect")
    course.nbgrader("autograde")
    course.mark("ada", "combiner", 2, "Clearly put.")
    course.mark("bob", "combiner", 1)
    assert summary(course.grades()) == {
        "ada": (4, "graded"),
        "bob": (6, "repaired"),
        "cy": (0, "failed"),
    }

    course.nbgrader("generate_feedback")
    course.nbgrader("release_feedback")
    with course.gradebook() as book:  # as if nbgrader's own command had released them
        Store(book).put("released", course.assignment, "ada", value=None)
        book.db.commit()

    # The deadline turns out to have been just now, and then Ada hands in again.
    now = time.strftime("%Y-%m-%d %H:%M:%S UTC", time.gmtime(time.time()))
    course.run("nbgrader", "db", "assignment", "add", course.assignment, "--duedate", now)
    hand_in("ada", course.notebook().write("combiner", "No, on second thoughts."))
    course.nbgrader("collect")
    assert course.quick_grades()["ada"]["notes"] == "these marks are for an earlier upload"
    assert "marks are out of date" in course.nbgrader("generate_feedback", ok=False).stderr
    course.nbgrader("autograde")
    ada = course.quick_grades()["ada"]
    assert (ada["raw_score"], ada["score"], ada["status"]) == ("8.0", "0.0", "review")
    assert "combiner: it was marked for an earlier upload" in ada["notes"]
    course.mark("ada", "combiner", 0.5)
    assert summary(course.quick_grades())["ada"] == (0, "graded")
    course.run("minimr-course", "extend", course.assignment, "ada", "--days", "1")
    assert summary(course.quick_grades())["ada"] == (6.5, "graded")

    # Bids below zero were unfair, so the question is corrected.
    questions = course.source / "questions.py"
    questions.write_text(questions.read_text().replace("lowest=-30", "lowest=30"))
    assert course.quick_grades()["bob"]["status"] == "ungraded"
    course.nbgrader("autograde")
    course.mark("ada", "together", 1.5)
    course.nbgrader("generate_feedback")
    course.nbgrader("release_feedback")
    (ada,) = as_student("ada", "fetch_feedback").glob("feedback/*/ps0-warm-up.html")
    (bob,) = as_student("bob", "fetch_feedback").glob("feedback/*/mine.html")
    for said in (
        "Score: 6 / 8",
        "Clearly put.",
        ">highest-bid</a>",
        "changed this mark from 2 to 1.5",
    ):
        assert said in ada.read_text()
    assert "Score: 7 / 8" in bob.read_text()
    assert summary(course.grades()) == {
        "ada": (6, "graded"),
        "bob": (7, "repaired"),
        "cy": (0, "failed"),
    }


@pytest.mark.parametrize(("system", "seed"), [("the exchange", 0), ("Canvas", 1), ("Moodle", 2)])
def test_after_any_events_what_is_final_or_sent_is_true_of_todays_facts(tmp_path, system, seed):
    def new_term(name, facts):
        if system == "the exchange":
            return Term(tmp_path / name, facts)
        return PlatformTerm(tmp_path / name, facts, system)

    rng, facts = Random(f"{system} {seed}"), Facts()
    term = new_term("term", facts)
    term.hand_in("ada", (2, "Because.", 10))
    term.settle()
    for _ in range(24):
        sent = term.random_event(rng)
        rows = {who: row for who, row in term.rows().items() if row["status"] != "missing"}
        final = {who: float(row["score"]) for who, row in rows.items() if not row["to_do"]}
        for who, score in [*final.items(), *sent.items()]:
            # A wrong file whose every question has a mark by hand is final as it stands.
            assert score == term.final_score(who) or not facts.uploads[who], (who, rows[who])
        for who in (who for who, row in rows.items() if row["status"] == "review"):
            lacks_a_file = re.search("worksheet|another assignment", str(rows[who]))
            assert lacks_a_file or term.in_doubt(who), rows[who]
    term.settle()
    expected = {who: term.final_score(who) for who, upload in facts.uploads.items() if upload}
    assert term.send() == expected

    fresh = new_term("afresh", Facts(facts.factor, facts.bonus, facts.worth))
    fresh.set_deadline(facts.due, facts.zero)
    fresh.late = getattr(term, "late", None)
    for who, upload in facts.uploads.items():
        fresh.hand_in(who, upload)
    fresh.settle()
    for who, days in facts.extensions.items():
        fresh.extend(who, days)
    for (who, question), (_, points) in facts.by_hand.items():
        fresh.mark(who, points, question)

    def export(each):
        rows = each.rows()
        # Ids and notes tell of history, such as a cell that an older release lacked.
        for row in rows.values():
            row.update(student_id="", notes="", status=row["status"].replace("repaired", "graded"))
            row["bonus"] = row.get("bonus", "")  # another assignment may have brought that column
        # A mark for an essay that a PDF has replaced is kept, so it has no fresh twin.
        return {who: row for who, row in rows.items() if facts.uploads.get(who, True)}

    assert export(term) == export(fresh)


@pytest.fixture
def term(tmp_path):
    term = Term(tmp_path, Facts())
    term.hand_in("ada", (2, "Because.", 12))
    term.grade()
    return term


def test_a_penalty_follows_the_dates_and_the_marks_into_the_gradebook(term):
    def penalty():
        term.grade()
        with term.course.gradebook() as book:
            return book.find_submission("hw", "ada").late_submission_penalty

    term.set_deadline(10, zero=True)
    assert penalty() == 4
    term.mark("ada", 5)
    assert summary(term.course.quick_grades())["ada"] == (0, "graded")
    assert penalty() == 9
    with term.course.gradebook() as book:
        book.grant_extension("hw", "ada", days=2)
    assert penalty() == 0


def test_a_mark_by_hand_is_in_doubt_only_while_the_upload_is_another(term):
    term.mark("ada", 5)
    statuses = []
    for upload in [(2, "Because.", 13), (3, "Because.", 14), (2, "No.", 15), (2, "Because.", 16)]:
        term.hand_in("ada", upload)
        shutil.rmtree(term.course.root / "autograded")
        term.grade()
        statuses.append(term.course.quick_grades()["ada"]["status"])
    assert statuses == ["graded", "review", "review", "graded"]


def test_a_dropped_question_stops_counting_and_brings_its_marks_back_with_it(term):
    course = term.course
    course.mark("ada", "why", 4, "Good.")
    course.write_source(term.facts.cells()[:-1])
    assert "Dropped why" in course.nbgrader("generate_assignment", "--force").stderr
    course.submit("bob", course.notebook())
    course.nbgrader("autograde")
    rows = course.quick_grades()
    assert (summary(rows), rows["ada"]["max_score"]) == (
        {"ada": (4, "graded"), "bob": (4, "graded")},
        "4.0",
    )

    term.correct(2, bonus=True)
    term.grade()
    assert summary(course.quick_grades())["ada"] == (8, "graded")
    with course.gradebook() as book:
        assert book.find_comment("why", "hw", "hw", "ada").comment == "Good."


def test_a_cell_that_has_been_graded_keeps_its_name(term):
    cells = term.facts.cells()
    cells[-1].metadata.nbgrader.grade_id = "reason"
    term.course.write_source(cells)
    said = term.course.press("generate_assignment", ok=False)
    assert "reason must keep its name why" in said


def test_a_failed_generation_leaves_the_release_and_the_gradebook_as_they_were(term):
    released = term.course.root / "release/hw/hw.ipynb"
    before = released.read_bytes()
    term.course.write_source([*term.facts.cells()[:2], graded("new", "### BEGIN HIDDEN TESTS")])
    term.course.press("generate_assignment", ok=False)
    term.hand_in("bob", None)
    term.grade()
    assert released.read_bytes() == before
    assert summary(term.course.quick_grades()) == {"ada": (4, "review"), "bob": (0, "failed")}


def test_one_process_sees_each_new_version_of_the_questions_and_their_modules(tmp_path):
    course = Course.sample(tmp_path)
    questions, limits = course.source / "questions.py", course.source / "limits.py"
    questions.write_text("from limits import LOW\n" + questions.read_text().replace("-30", "LOW"))
    limits.write_text("LOW = -30")
    course.press("generate_assignment")
    course.submit("ada", course.notebook().change(BID, "max(amounts)", "max(0, *amounts)"))
    scores = []
    for low in ("-30", "+30"):
        limits.write_text(f"LOW = {low}")
        course.press("autograde", "ada")
        scores.append(course.quick_grades()["ada"]["highest-bid"])
    assert scores == ["3.0", "4.0"]


def test_a_pdf_alone_is_failed_with_its_cause_when_only_that_student_is_graded(tmp_path):
    course = Course.ordinary(tmp_path, Facts().cells())
    course.press("generate_assignment")
    for who in ("ada", "bob", "cy"):
        course.submit(who, b"%PDF", "hw.pdf")
    course.press("autograde", "ada")
    course.nbgrader("autograde", "--student=bob")
    rows = course.quick_grades()
    assert [row["status"] for row in rows.values()] == ["failed", "failed", "ungraded"]
    course.run("minimr-course", "report")
    assert (tmp_path / "report.html").read_text().count("only hw.pdf") == 2


def test_a_missing_package_is_put_to_the_instructor_until_it_is_resolved(term):
    course = term.course
    course.submit("ada", course.notebook().write("times", "import polars\ntimes = polars.times"))
    term.grade()
    assert "No module named 'polars'" in course.quick_grades()["ada"]["notes"]
    for question in ("test", "bonus"):
        assert course.quick_grades()["ada"]["status"] == "review"
        course.mark("ada", question, None)
    term.grade()
    assert course.quick_grades()["ada"]["status"] == "graded"


def test_an_older_courses_configuration_is_completed_once(term):
    py, settings = (term.course.root / f"nbgrader_config.{kind}" for kind in ("py", "json"))
    complete = json.loads(settings.read_text())
    newer = ("c.GenerateAssignment", "c.GenerateFeedback", "c.ExchangeCollect", "c.ExchangeFactory")
    py.write_text("".join(x for x in py.read_text().splitlines(True) if not x.startswith(newer)))
    settings.write_text(json.dumps({"Autograde": complete["Autograde"]}))
    assert "Added to nbgrader_config.json" in term.course.nbgrader("autograde").stderr
    assert json.loads(settings.read_text())["GenerateFeedback"] == complete["GenerateFeedback"]
    assert "ReleaseFeedback" in settings.read_text()
    assert "Added" not in term.course.run("nbgrader", "export").stderr


def last_words(text):
    assert "Traceback" not in text
    return text.splitlines()[-1]


def test_a_typo_in_the_configuration_stops_the_export_which_would_lack_the_late_policy(term):
    term.course.configure(ZERO, "c.A.typo = (")
    assert "has an error" in term.course.run("nbgrader", "export", ok=False).stderr
    assert not (term.course.root / "grades.csv").exists()


def test_a_second_run_at_once_is_refused_in_a_sentence(term):
    with autograder.course.course.Course.find(term.course.root).locked():
        said = term.course.nbgrader("autograde", "--force", ok=False).stderr
    assert "Another command is grading" in last_words(said)


def test_a_full_disk_and_a_read_only_gradebook_get_a_sentence_and_lose_nothing(term):
    import resource

    course, before = term.course, term.course.quick_grades()
    course.submit("ada", b"x" * 300_000, "data.txt")

    def little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (250_000, resource.RLIM_INFINITY))

    said = course.nbgrader("autograde", ok=False, preexec_fn=little_room).stderr
    assert "File too large" in last_words(said)
    read_only = f"--db=sqlite:///file:{course.root}/gradebook.db?mode=ro&uri=true"
    assert "readonly" in last_words(course.nbgrader("autograde", read_only, ok=False).stderr)
    (course.root / "submitted/ada/hw/data.txt").unlink()
    assert course.quick_grades() == before


def test_control_c_gets_a_sentence_and_the_next_run_goes_on(term):
    course = term.course
    for who in ("bob", "cy", "di"):
        course.submit(who, course.notebook().add("import time; time.sleep(2)"))
    command = ["nbgrader", "autograde", "hw"]
    options = {"cwd": course.root, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, start_new_session=True, **options) as run:
        assert "bob/hw" in next(line for line in run.stderr if "/hw: " in line)
        os.killpg(run.pid, signal.SIGINT)
        assert "Interrupted" in last_words(run.stderr.read())
    assert run.returncode == 130
    course.nbgrader("autograde")
    assert set(summary(course.quick_grades()).values()) == {(4, "graded")}


def test_a_timestamp_with_an_offset_is_read_in_its_own_zone(term):
    term.set_deadline(12, zero=True)  # at 13:00 UTC
    scores = []
    for stamp in (b"2027-01-12 13:30:00 +0100", b"2027-01-12 08:30:00 -0500"):
        term.course.submit("ada", stamp, "timestamp.txt")
        term.grade()
        scores.append(term.course.quick_grades()["ada"]["score"])
    assert scores == ["4.0", "0.0"]


def test_marks_are_not_final_while_an_edited_test_waits_to_be_generated(term):
    term.mark("ada", 5)
    cells = term.facts.cells()
    cells[1].source += " and times(5) == 10"
    term.course.write_source(cells)
    term.grade()
    assert (
        term.course.quick_grades()["ada"]["to_do"] == "run nbgrader generate_assignment hw --force"
    )


def test_a_wrong_file_is_not_made_final_by_resolving_the_mark_for_an_earlier_essay(term):
    term.mark("ada", 5)
    term.hand_in("ada", None)
    term.grade()
    term.course.mark("ada", "why", 5)
    assert "get the right file" in term.course.quick_grades()["ada"]["to_do"]


@pytest.mark.parametrize(
    ("name", "said"), [("hw.ipynb.bak", "its solutions"), ("b.ipynb", "has begun")]
)
def test_a_backup_or_a_new_notebook_is_refused_and_not_released(term, name, said):
    text = (term.course.source / "hw.ipynb").read_text()
    (term.course.source / name).write_text(text.replace("A model.", "### BEGIN SOLUTION"))
    assert said in term.course.press("generate_assignment", ok=False)
    assert [path.name for path in (term.course.root / "release/hw").iterdir()] == ["hw.ipynb"]
