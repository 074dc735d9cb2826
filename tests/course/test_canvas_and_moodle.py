"""Downloads and class lists come in as they are, and marks and feedback go back."""

import io
import json
import os
import zipfile
from pathlib import Path

import nbformat
import pytest

from autograder.course.lms.names import readings
from tests.course.courses import Course, answer, essay, graded, read_csv

CELLS = [
    answer("one", "def one():\n    return 1"),
    graded("test", "assert one() == 1", 5),
    essay("why"),
]
ROSTER = """\ufeffStudent,ID,SIS User ID,SIS Login ID,Section,HW (77),Quiz (78),Current Score
,,,,,Manual Posting,,
    Points Possible,,,,,20.00,5.00,(read only)
"Lovelace, Ada",101,S1,ada,A,,3.00,60
"Turing, Alan",102,S2,alan,A,,,
"Noether, Emmy",103,S3,emmy,B,EX,,
"Student, Test",999,,3f9a,A,,,
"""
HEADS = (
    '\ufeffIdentifier,"Full name","Email address",Status,Group,Grade,"Maximum Grade",'
    '"Grade can be changed","Last modified (submission)","Last modified (grade)"\n'
)


def worksheet(*people):
    rows = [
        f'"Participant {number}","{name}",{email},"Submitted{late}",{group},,100.00,Yes,-,-'
        for number, name, email, late, group in people
    ]
    return HEADS + "\n".join(rows)


@pytest.fixture
def course(tmp_path):
    course = Course.ordinary(tmp_path, CELLS)
    course.press("generate_assignment")
    course.right = json.dumps(course.notebook())
    course.wrong = json.dumps(course.notebook().write("one", "def one(): return 2"))
    return course


def archive(course):
    folder = course.root / "downloaded" / course.assignment / "archive"
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def zipped(files, day=1):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as opened:
        for name, content in files.items():
            opened.writestr(zipfile.ZipInfo(name, (2027, 3, day, 0, 0, 0)), content)
    return data.getvalue()


def download(course, name, files, day=1):
    (archive(course) / name).write_bytes(zipped(files, day))


def collect_and_grade(course):
    said = course.nbgrader("zip_collect", "--force").stderr
    assert course.api().autograde(course.assignment, "*", force=False)["success"]
    return course.quick_grades(), said


def returned(course):
    with zipfile.ZipFile(course.root / "returned" / f"{course.assignment}-feedback.zip") as opened:
        return {name: opened.read(name) for name in opened.namelist()}


@pytest.mark.parametrize(
    ("path", "number", "file", "late"),
    [
        ("z/lovelaceada_101_9001_hw-1.ipynb", "101", "hw-1.ipynb", False),
        ("z/turingalan_LATE_102_9002_a_1_2_b.pdf", "102", "a_1_2_b.pdf", True),
        ("z/team_1_LATE_104_9004_hw.ipynb", "104", "hw.ipynb", True),
        ("z/LATE_anon_aB3dE_9005_hw.ipynb", "aB3dE", "hw.ipynb", True),
        ("z/ada_101_link.html", "101", "link.html", False),
        ("z/ada_101_9001_work/sub/hw.ipynb", "101", "work/sub/hw.ipynb", False),
        ("CS_101_2026_hw/Grace Hopper_7_assignsubmission_file_/hw.ipynb", "7", "hw.ipynb", False),
        ("z/李 明_8_assignsubmission_file/my work.ipynb", "8", "my work.ipynb", False),
        ("z/Grace Hopper_9_assignsubmission_file_hw.ipynb", "9", "hw.ipynb", False),
        (
            "z/Grace Hopper_9_assignsubmission_onlinetext/onlinetext.html",
            "9",
            "onlinetext.html",
            False,
        ),
        ("z/Default group_assignsubmission_file/hw.ipynb", "", "hw.ipynb", False),
    ],
)
def test_a_downloaded_name_says_whose_file_it_is(path, number, file, late):
    assert [(x.number, x.file, x.late) for x in readings(Path(path))] == [
        (number, Path(file), late)
    ]


def test_everything_in_a_canvas_download_is_collected_or_listed_as_failed(course):
    files = {
        "lovelaceada_101_9001_2_hw.ipynb": course.right,
        "team_1_104_9004_hw.ipynb": course.right,
        "anon_aB3dE_9005_hw.ipynb": course.right,
        "zipper_105_9006_work.zip": zipped({"hw.ipynb": course.right, "venv/a.py": ""}),
        "broken_106_9007_work.zip": "PK cut short",
        "linker_107_link.html": "<a>",
        "typist_LATE_108_text.html": "<p>",
        "cheat_LATE_109_9008_hw.ipynb": course.right,
        "cheat_LATE_109_9009_timestamp.txt": "2001-01-01",
        "__MACOSX/._junk": "",
    }
    download(course, "submissions.zip", files)
    (archive(course) / "by-email.ipynb").write_text(course.right)
    (archive(course) / "half.zip").write_text("PK cut short")
    rows, _ = collect_and_grade(course)
    assert {who: (row["score"], row["status"]) for who, row in rows.items()} == {
        "lovelaceada_101": ("5.0", "repaired"),
        "team-1_104": ("5.0", "graded"),
        "anon_aB3dE": ("5.0", "graded"),
        "zipper_105": ("5.0", "repaired"),
        "broken_106": ("0.0", "failed"),
        "linker_107": ("0.0", "failed"),
        "typist_108": ("0.0", "failed"),
        "cheat_109": ("5.0", "graded"),
        "by-email.ipynb": ("0.0", "failed"),
        "half.zip": ("0.0", "failed"),
    }
    assert (rows["cheat_109"]["timestamp"], rows["cheat_109"]["notes"]) == (
        "",
        "Canvas marks it late",
    )

    said = course.run("minimr-course", "feedback", "hw", "--all").stderr
    assert "Left out linker_107" in said
    assert set(returned(course)) == {
        *("lovelaceada_101_9001_2_hw.ipynb", "team1_104_9004_hw.ipynb", "anon_aB3dE_9005_hw.ipynb"),
        *("zipper_105_9006_work.zip", "broken_106_9007_work.zip", "cheat_LATE_109_9008_hw.ipynb"),
    }


@pytest.mark.parametrize("second", ["a.zip", "z.zip", ""])
def test_the_newest_canvas_upload_counts_whatever_the_downloads_are_called(course, second):
    first, corrected = "ada_101_5001_hw.ipynb", "ada-new_LATE_101_6001_hw-1.ipynb"
    download(course, "m.zip", {first: course.wrong})
    assert collect_and_grade(course)[0]["ada_101"]["score"] == "0.0"
    if second:
        download(course, second, {corrected: course.right})
    else:
        (archive(course) / first).write_text(course.wrong)
        (archive(course) / corrected).write_text(course.right)
    (row,) = collect_and_grade(course)[0].values()
    assert (row["student_id"], row["score"]) == ("ada_101", "5.0")
    assert "Canvas marks it late" in row["notes"]

    course.configure('c.LateSubmissionPlugin.penalty_method = "zero"')
    assert course.quick_grades()["ada_101"]["score"] == "0.0"
    with course.gradebook() as book:
        book.grant_extension("hw", "ada_101", days=1)
    assert course.quick_grades()["ada_101"]["score"] == "5.0"


def test_a_file_that_the_instructor_put_right_outlives_collecting_again(course):
    download(course, "1.zip", {"ada_101_5001_hw.pdf": "%PDF"})
    collect_and_grade(course)
    course.submit("ada_101", course.right.encode())
    assert collect_and_grade(course)[0]["ada_101"]["score"] == "5.0"


def test_anonymous_work_keeps_its_marks_when_canvas_reveals_whose_it_is(course):
    download(course, "1.zip", {"anon_aB3dE_5001_hw.ipynb": course.right})
    collect_and_grade(course)
    course.mark("anon_aB3dE", "why", 4)
    assert "anonymous" in course.run("minimr-course", "marks", "hw", ok=False).stderr
    download(course, "2.zip", {"lovelaceada_101_5001_hw.ipynb": course.right}, day=2)
    (archive(course) / "roster.csv").write_text(ROSTER)
    assert set(collect_and_grade(course)[0]) == {"anon_aB3dE", "alan", "emmy"}
    course.run("minimr-course", "marks", "hw")
    assert read_csv(course.root / "returned/hw-marks.csv")[1]["HW (77)"] == "18.00"


@pytest.mark.parametrize("separator", [",", ";"])
def test_a_round_trip_through_canvas(course, separator):
    files = {
        "lovelaceada_101_5001_hw.ipynb": course.right,
        "turingalan_102_5002_hw.ipynb": course.wrong,
    }
    download(course, "submissions.zip", files)
    collect_and_grade(course)
    roster = ROSTER.replace(",", separator).replace(f"{separator} ", ", ").replace("; ", ", ")
    (course.root / "roster.csv").write_text(
        roster.replace(".00", ",00") if separator == ";" else roster
    )
    assert (
        "3 students from Canvas; 1 are new"
        in course.run("minimr-course", "roster", "roster.csv").stdout
    )
    rows = course.quick_grades()
    assert {who: row["last_name"] for who, row in rows.items()} == {
        "lovelaceada_101": "Lovelace",
        "turingalan_102": "Turing",
        "emmy": "Noether",
    }

    course.mark("lovelaceada_101", "why", 4, "Clearly put.")
    said = course.run("minimr-course", "marks", "hw").stderr
    assert "Left out turingalan_102: first mark why." in said
    assert (course.root / "returned/hw-marks.csv").read_text().splitlines() == [
        "Student,ID,Section,HW (77)",
        "Points Possible,,,20",
        '"Lovelace, Ada",101,A,18.00',
    ]
    course.run("minimr-course", "feedback", "hw")
    ((name, data),) = returned(course).items()
    notebook = nbformat.reads(data.decode(), 4)
    nbformat.validate(notebook)
    assert (name, notebook.cells[0].source[:12]) == (
        "lovelaceada_101_5001_hw.ipynb",
        "# hw: 9 / 10",
    )
    assert "Clearly put." in notebook.cells[-1].source


def test_a_round_trip_through_moodle_twice_gives_each_person_one_id(course):
    grace, twin = ("Grace Hopper", "grace@x.org"), ("Grace Hopper", "gh2@x.org")
    folder = "Grace Hopper_{}_assignsubmission_file/hw.ipynb".format
    download(course, "z.zip", {folder(7): course.wrong, folder(8): course.wrong})
    download(course, "a.zip", {folder(7): course.right}, day=2)
    os.utime(archive(course) / "a.zip", (0, 0))
    late = " - 2 hours 5 mins late"
    sheet = worksheet((7, *grace, late, ""), (8, *twin, "", ""), (9, "=Ed Sum", "ed@x.org", "", ""))
    (archive(course) / "Grades-CS-hw-12.csv").write_text(sheet)
    first, _ = collect_and_grade(course)
    assert {who: row["score"] for who, row in first.items()} == {
        "grace-hopper_7": "5.0",
        "grace-hopper_8": "0.0",
        "ed-sum_9": "0.0",
    }
    assert first["grace-hopper_7"]["notes"] == "Moodle marks it late"
    course.mark("grace-hopper_7", "why", 2.5, "Clearly put.")
    course.run("minimr-course", "marks", "hw")
    sent = read_csv(course.root / "returned/hw-marks.csv")
    assert [(r["Identifier"], r["Grade"], r["Last modified (grade)"]) for r in sent] == [
        ("Participant 7", "75.00", "-"),
        ("Participant 8", "", "-"),
        ("Participant 9", "", "-"),
    ]
    assert sent[2]["Full name"] == "'=Ed Sum"
    course.run("minimr-course", "feedback", "hw")
    assert (
        b"Clearly put." in returned(course)["Grace Hopper_7_assignsubmission_file/hw-feedback.html"]
    )

    # The second assignment is done in groups, whose numbers are not participants'.
    second = Course(course.root, "hw2")
    second.source.mkdir()
    second.write_source(CELLS, name="hw2")
    second.press("generate_assignment")
    groups = [
        "Team A_21_assignsubmission_file/hw2.ipynb",
        "Default group_assignsubmission_file/x.pdf",
    ]
    download(second, "z.zip", dict.fromkeys(groups, course.right))
    people = (
        (21, *twin, "", "Default group"),
        (22, *grace, "", "Team A"),
        (23, "Ed", "ED@x.org", "", "Team A"),
    )
    (course.root / "sheet.csv").write_text(worksheet(*people))
    course.run("minimr-course", "roster", "sheet.csv", "hw2")
    rows, _ = collect_and_grade(second)
    assert {who: row["status"] for who, row in rows.items()} == {
        "grace-hopper_7": "graded",
        "grace-hopper_8": "failed",
        "ed-sum_9": "graded",
    }
    course.run("minimr-course", "feedback", "hw2", "--all")
    assert sorted(name.split("_")[1] for name in returned(second)) == ["21", "22", "23"]


def test_without_worksheets_a_moodle_student_is_not_also_listed_as_missing(course):
    download(course, "1.zip", {"Grace Hopper_7_assignsubmission_file/hw.ipynb": course.right})
    assert "grading worksheet" in collect_and_grade(course)[1]
    second = Course(course.root, "hw2")
    second.source.mkdir()
    second.write_source(CELLS, name="hw2")
    second.press("generate_assignment")
    download(second, "1.zip", {"Grace Hopper_21_assignsubmission_file/hw2.ipynb": course.right})
    assert list(collect_and_grade(second)[0]) == ["grace-hopper_21"]
    assert list(course.quick_grades()) == ["grace-hopper_7"]
    assert "grading worksheet" in course.run("minimr-course", "marks", "hw", ok=False).stderr


def test_a_table_that_is_no_class_list_is_refused_and_changes_nothing(course):
    (course.root / "noten.csv").write_text("ID,Vollständiger Name,Bewertung\nTeilnehmer/in7,Ada,")
    assert (
        "switch to English" in course.run("minimr-course", "roster", "noten.csv", ok=False).stderr
    )
    assert course.quick_grades() == {}


def test_under_a_late_policy_an_upload_that_is_newer_than_the_worksheet_waits_for_a_new_one(course):
    course.configure('c.LateSubmissionPlugin.penalty_method = "zero"')
    file, sheet = "Ada_7_assignsubmission_file/hw.ipynb", archive(course) / "sheet.csv"
    sheet.write_text(worksheet((7, "Ada", "ada@x.org", "", "")))
    download(course, "1.zip", {file: course.wrong})
    assert collect_and_grade(course)[0]["ada_7"]["status"] == "graded"
    download(course, "2.zip", {file: course.right}, day=2)
    assert "new Moodle worksheet" in collect_and_grade(course)[0]["ada_7"]["to_do"]
    sheet.write_text(worksheet((7, "Ada", "ada@x.org", " - 1 day late", "")))
    row = collect_and_grade(course)[0]["ada_7"]
    assert (row["status"], row["raw_score"], row["score"]) == ("graded", "5.0", "0.0")
