"""Downloads and class lists come in as they are, and marks and feedback go back."""

import json
import shutil
from pathlib import Path

import nbformat
import pytest

from autograder.course.downloads import readings
from tests.course.courses import Course, answer, essay, graded, read_csv
from tests.course.platforms import download, returned, roster, worksheet, zipped
from tests.course.terms import ZERO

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


@pytest.fixture
def course(tmp_path):
    course = Course.ordinary(tmp_path, CELLS)
    course.press("generate_assignment")
    course.right = json.dumps(course.notebook())
    course.wrong = json.dumps(course.notebook().write("one", "def one(): return 2"))
    return course


def collect_and_grade(course):
    course.collect()
    assert course.api().autograde(course.assignment, "*", force=False)["success"]
    return course.quick_grades()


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
    download(course, files)
    (course.archive / "by-email.ipynb").write_text(course.right)
    rows = collect_and_grade(course)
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
    }
    assert (rows["cheat_109"]["timestamp"], rows["cheat_109"]["notes"]) == (
        "",
        "Canvas marks it late",
    )

    said = course.command("feedback", "hw", "--all")
    assert "Left out linker_107" in said
    assert set(returned(course)) == {
        *("lovelaceada_101_9001_2_hw.ipynb", "team1_104_9004_hw.ipynb", "anon_aB3dE_9005_hw.ipynb"),
        *("zipper_105_9006_work.zip", "broken_106_9007_work.zip", "cheat_LATE_109_9008_hw.ipynb"),
    }


def test_a_late_resubmission_in_canvas_keeps_its_id(course):
    first, corrected = "ada_101_5001_hw.ipynb", "ada-new_LATE_101_6001_hw-1.ipynb"
    download(course, {first: course.wrong})
    assert collect_and_grade(course)["ada_101"]["score"] == "0.0"
    download(course, {corrected: course.right})
    (row,) = collect_and_grade(course).values()
    assert (row["student_id"], row["score"]) == ("ada_101", "5.0")
    assert "Canvas marks it late" in row["notes"]

    course.configure('c.LateSubmissionPlugin.penalty_method = "zero"')
    assert course.quick_grades()["ada_101"]["score"] == "0.0"
    with course.gradebook() as book:
        book.update_or_create_assignment("hw", duedate="2026-12-31 12:00 UTC")
        book.grant_extension("hw", "ada_101", days=1)
    assert course.quick_grades()["ada_101"]["status"] == "review"
    course.submit("ada_101", b"2027-01-01 10:00 UTC", "timestamp.txt")
    row = collect_and_grade(course)["ada_101"]
    assert (row["score"], row["to_do"]) == ("5.0", "mark why")


def test_a_file_that_the_instructor_put_right_outlives_collecting_again(course):
    download(course, {"ada_101_5001_hw.pdf": "%PDF"})
    collect_and_grade(course)
    course.submit("ada_101", course.right.encode())
    assert collect_and_grade(course)["ada_101"]["score"] == "5.0"


def test_anonymous_work_keeps_its_marks_when_canvas_reveals_whose_it_is(course):
    download(course, {"anon_aB3dE_5001_hw.ipynb": course.right})
    collect_and_grade(course)
    course.mark("anon_aB3dE", "why", 4)
    assert "anonymous" in course.command("marks", "hw", ok=False)
    download(course, {"lovelaceada_101_5001_hw.ipynb": course.right})
    (course.archive / "roster.csv").write_text(ROSTER)
    assert set(collect_and_grade(course)) == {"anon_aB3dE", "alan", "emmy"}
    course.command("marks", "hw")
    assert read_csv(course.root / "returned/hw-marks.csv")[1]["HW (77)"] == "18.00"


@pytest.mark.parametrize("separator", [",", ";"])
def test_a_round_trip_through_canvas(course, separator):
    files = {
        "lovelaceada_101_5001_hw.ipynb": course.right,
        "turingalan_102_5002_hw.ipynb": course.wrong,
    }
    download(course, files)
    collect_and_grade(course)
    text = ROSTER.replace(",", separator).replace(f"{separator} ", ", ").replace("; ", ", ")
    (course.root / "roster.csv").write_text(
        text.replace(".00", ",00") if separator == ";" else text
    )
    assert "3 students from Canvas" in course.command("roster", "roster.csv")
    rows = course.quick_grades()
    assert {who: row["last_name"] for who, row in rows.items()} == {
        "lovelaceada_101": "Lovelace",
        "turingalan_102": "Turing",
        "emmy": "Noether",
    }

    course.mark("lovelaceada_101", "why", 4, "Clearly put.")
    said = course.command("marks", "hw")
    assert "Left out turingalan_102: first mark why." in said
    assert (course.root / "returned/hw-marks.csv").read_text().splitlines() == [
        "Student,ID,Section,HW (77)",
        "Points Possible,,,20",
        '"Lovelace, Ada",101,A,18.00',
    ]
    course.command("feedback", "hw")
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
    download(course, {folder(7): course.right, folder(8): course.wrong})
    late = " - 2 hours 5 mins late"
    sheet = worksheet((7, *grace, late, ""), (8, *twin, "", ""), (9, "=Ed Sum", "ed@x.org", "", ""))
    sheet = sheet.replace('ed@x.org,"Submitted', 'ed@x.org,"No submission')
    (course.archive / "Grades-CS-hw-12.csv").write_text(sheet)
    first = collect_and_grade(course)
    assert {who: row["score"] for who, row in first.items()} == {
        "grace-hopper_7": "5.0",
        "grace-hopper_8": "0.0",
        "ed-sum_9": "0.0",
    }
    assert first["grace-hopper_7"]["notes"] == "Moodle marks it late"
    course.mark("grace-hopper_7", "why", 2.5, "Clearly put.")
    course.command("marks", "hw")
    sent = read_csv(course.root / "returned/hw-marks.csv")
    assert [(r["Identifier"], r["Grade"], r["Last modified (grade)"]) for r in sent] == [
        ("Participant 7", "75.00", "-"),
        ("Participant 8", "", "-"),
        ("Participant 9", "", "-"),
    ]
    assert (sent[2]["Full name"], "Feedback comments" in sent[2]) == ("'=Ed Sum", False)
    course.command("feedback", "hw")
    assert (
        b"Clearly put." in returned(course)["Grace Hopper_7_assignsubmission_file/hw-feedback.html"]
    )

    # The second assignment is done in groups, whose numbers are not participants'.
    second = course.another("hw2", CELLS)
    seconds_work = json.dumps(second.notebook())
    groups = [
        "Team A_21_assignsubmission_file/hw2.ipynb",
        "Default group_assignsubmission_file/x.pdf",
    ]
    download(second, dict.fromkeys(groups, seconds_work))
    people = (
        (21, *twin, "", "Default group"),
        (22, *grace, "", "Team A"),
        (23, "Ed", "ED@x.org", "", "Team A"),
    )
    (course.root / "sheet.csv").write_text(worksheet(*people))
    course.command("roster", "sheet.csv", "hw2")
    rows = collect_and_grade(second)
    assert {who: row["status"] for who, row in rows.items()} == {
        "grace-hopper_7": "graded",
        "grace-hopper_8": "failed",
        "ed-sum_9": "graded",
    }
    course.command("feedback", "hw2", "--all")
    assert sorted(name.split("_")[1] for name in returned(second)) == ["21", "22", "23"]


def test_without_worksheets_a_moodle_student_is_not_also_listed_as_missing(course):
    download(course, {"Grace Hopper_7_assignsubmission_file/hw.ipynb": course.right})
    assert "grading worksheet" in course.nbgrader("zip_collect").stderr
    collect_and_grade(course)
    second = course.another("hw2", CELLS)
    seconds_work = json.dumps(second.notebook())
    download(second, {"Grace Hopper_21_assignsubmission_file/hw2.ipynb": seconds_work})
    assert list(collect_and_grade(second)) == ["grace-hopper_21"]
    assert list(course.quick_grades()) == ["grace-hopper_7"]
    assert "grading worksheet" in course.command("marks", "hw", ok=False)


def test_a_table_that_is_no_class_list_is_refused_and_changes_nothing(course):
    (course.root / "noten.csv").write_text("ID,Vollständiger Name,Bewertung\nTeilnehmer/in7,Ada,")
    assert "switch to English" in course.command("roster", "noten.csv", ok=False)
    assert course.quick_grades() == {}


ADA = 7, "Ada", "ada@x.org"
ADAS_FILE = "Ada_7_assignsubmission_file/hw.ipynb"


def quickly(course, marked=()):
    """Collect and grade in this process, and give these students' essays 2.5."""
    course.collect()
    course.press("autograde", "*")
    for student in marked:
        course.mark(student, "why", 2.5)
    return course.quick_grades()


def add_list(course, text, *assignment, name="list.csv", ok=True):
    (course.root / name).write_text(text)
    return course.command("roster", name, *assignment, ok=ok)


def marks_sent(course, *options):
    course.command("marks", "hw", *options)
    return [list(row.values()) for row in read_csv(course.root / "returned/hw-marks.csv")]


@pytest.mark.parametrize("heading", ["Maximum grade", "Maximum Grade", "MAXIMUM GRADE"])
def test_moodles_maximum_is_found_in_any_case(course, heading):
    download(course, {ADAS_FILE: course.right})
    add_list(course, worksheet((*ADA, "", "")).replace("Maximum grade", heading), "hw")
    quickly(course, ["ada_7"])
    assert marks_sent(course) == [["Participant 7", "Ada", "75.00", "100.00", "-"]]


def test_those_who_get_nothing_are_named_since_moodle_may_pass_over_a_zero(course):
    download(course, {ADAS_FILE: course.wrong})
    add_list(course, worksheet((*ADA, "", "")), "hw")
    quickly(course)
    course.mark("ada_7", "why", 0)
    assert "pass over a 0, so check there: ada_7." in course.command("marks", "hw")


def test_a_new_roster_takes_the_place_of_the_one_beside_a_download(course):
    download(course, {"ada_101_5001_hw.ipynb": course.right})
    (course.archive / "old.csv").write_text(roster((101, "ada"), (103, "gil"), most=10))
    quickly(course, ["ada"])
    add_list(course, roster((101, "ada"), (102, "eve"), most=100))
    assert (set(course.quick_grades()), marks_sent(course)[1][3]) == ({"ada", "eve"}, "75.00")
    assert len(list(course.root.glob("downloaded/rosters/replaced/*/*/old.csv"))) == 1


def test_a_newer_worksheet_clears_late_and_collecting_again_does_not_bring_it_back(course):
    course.configure(ZERO)
    download(course, {ADAS_FILE: course.right})
    (course.archive / "old.csv").write_text(worksheet((*ADA, " - 1 day late", "")))
    assert quickly(course, ["ada_7"])["ada_7"]["score"] == "0.0"
    add_list(course, worksheet((*ADA, "", "")), "hw")
    assert [course.quick_grades()["ada_7"]["score"], quickly(course)["ada_7"]["score"]] == [
        "7.5"
    ] * 2


@pytest.mark.parametrize("other_number", [7, 21])
def test_another_assignments_worksheet_is_made_good_by_the_right_one(course, other_number):
    download(course, {ADAS_FILE: course.right})
    add_list(
        course, worksheet((other_number, "Bob", "bob@x.org", "", ""), (22, *ADA[1:], "", "")), "hw"
    )
    (student,) = (who for who, row in quickly(course).items() if row["status"] != "missing")
    course.mark(student, "why", 2.5)
    add_list(course, worksheet((*ADA, "", ""), (8, "Bob", "bob@x.org", "", "")), "hw")
    assert [row[:3] for row in marks_sent(course)] == [
        ["Participant 7", "Ada", "75.00"],
        ["Participant 8", "Bob", ""],
    ]
    course.command("feedback", "hw")
    assert list(returned(course)) == ["Ada_7_assignsubmission_file/hw-feedback.html"]
    rows = course.quick_grades().values()
    assert {row["email"]: row["score"] for row in rows} == {"ada@x.org": "7.5", "bob@x.org": "0.0"}
    assert len(rows) == 2


def test_groups_match_exactly_and_work_follows_a_corrected_worksheet(course):
    def statuses(adas, bobs):
        add_list(course, worksheet((*ADA, "", adas), (8, "Bob", "bob@x.org", "", bobs)), "hw")
        return {who: row["status"] for who, row in quickly(course).items()}

    download(course, {"Team C++_8_assignsubmission_file/hw.ipynb": course.right})
    assert statuses("Team C++", "Team C#") == {"ada_7": "graded", "bob_8": "missing"}
    assert statuses("Team C#", "Team C++") == {"ada_7": "missing", "bob_8": "graded"}
    assert len(list(course.archive.parent.glob("replaced/*/ada_7/hw/hw.ipynb"))) == 1


def test_two_groups_of_one_name_give_their_work_to_nobody(course):
    folders = [f"Team_{number}_assignsubmission_file/hw.ipynb" for number in (1, 2)]
    download(course, dict.fromkeys(folders, course.right))
    add_list(course, worksheet((*ADA, "", "Team")), "hw")
    course.collect()
    assert [row["status"] for row in course.quick_grades().values()] == [
        "missing",
        "failed",
        "failed",
    ]


def test_a_wrong_download_can_be_taken_away_and_marks_by_hand_return_with_the_right_one(course):
    right = {"ada_101_5001_hw.ipynb": course.right}
    download(course, right)
    quickly(course, ["ada_101"])
    download(course, {"eve_202_6001_hw.ipynb": course.right})
    assert course.quick_grades()["ada_101"]["to_do"] == "run nbgrader zip_collect hw --force"
    assert list(quickly(course)) == ["eve_202"]
    download(course, right)
    assert {who: (r["score"], r["to_do"]) for who, r in quickly(course).items()} == {
        "ada_101": ("7.5", "")
    }


def test_ids_that_a_spreadsheet_gave_decimals_and_a_row_of_totals_leave_the_class_as_it_is(course):
    assert "Read 1 students" in add_list(course, roster(("101.0", "ada")) + "\nTotal,,,,5")
    assert "Read 1 students" in add_list(course, worksheet((*ADA, "", "")) + "\nTotal,,,,,12", "hw")
    with course.gradebook() as book:
        assert {s.id: s.lms_user_id for s in book.students} == {"ada": "101", "ada_7": None}


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (roster(), "has no student on it"),
        (roster(("1.01E+02", "ada")), "the id '1.01E+02' is not one of Canvas's"),
        (worksheet((*ADA, "", ""), (*ADA, "", "")), "comes twice"),
        (worksheet((*ADA, "", "")).replace("Maximum grade", "Most"), "has no column Maximum grade"),
        ("\x00\x01\x02\xff" * 50, ""),
    ],
    ids=["nobody", "a rounded id", "an id twice", "no maximum", "not text"],
)
def test_a_list_that_cannot_be_understood_is_refused_by_name_and_changes_nothing(
    course, text, said
):
    download(course, {"ada_101_5001_hw.ipynb": course.right})
    before = quickly(course, ["ada_101"])
    refusal = add_list(course, text, "hw", name="bad.csv", ok=False)
    assert ("bad.csv" in refusal, said in refusal, "\n" in refusal) == (True, True, False)
    assert [path.name for path in course.archive.iterdir()] == ["submissions.zip"]
    shutil.copy(course.root / "bad.csv", course.archive)
    with pytest.raises(SystemExit):
        course.collect()
    assert "bad.csv" in course.command("marks", "hw", ok=False)
    assert course.quick_grades()["ada_101"]["status"] == "ungraded"
    (course.archive / "bad.csv").unlink()
    assert course.quick_grades() == before


def test_a_roster_with_no_points_possible_is_not_given_a_scale(course):
    download(course, {"ada_101_5001_hw.ipynb": course.right})
    add_list(course, roster((101, "ada")).replace("    Points Possible,,,,20.00\n", ""))
    quickly(course, ["ada"])
    assert "list.csv does not give the Points Possible" in course.command("marks", "hw", ok=False)


def test_a_canvas_resubmission_finds_its_renamed_files_and_cannot_say_when_it_came(course):
    work = course.notebook().write("one", "def one(): return int(open('settings.json').read())")
    files = {
        "ada_LATE_101_5001_links-1.ipynb": json.dumps(work),
        "ada_LATE_101_5002_settings-1.json": "1",
        "ada_LATE_101_5003_Timestamp.txt": "2001-01-01",
    }
    download(course, files)
    assert quickly(course, ["ada_101"])["ada_101"]["score"] == "7.5"
    assert sorted(path.name for path in course.root.glob("submitted/*/*/*")) == [
        "links-1.ipynb",
        "settings-1.json",
    ]
    course.command("feedback", "hw")  # Canvas would pass over a name that ends like a link's
    assert list(returned(course)) == ["ada_LATE_101_5001_on-links-1.ipynb"]


def test_not_even_all_sends_a_mark_that_is_in_doubt(course):
    files = {"ada_101_5001_hw.ipynb": course.right, "bob_102_5002_hw.ipynb": course.right}
    download(course, files)
    quickly(course, ["ada_101"])
    download(
        course,
        {
            "ada_101_6001_hw.ipynb": json.dumps(course.notebook().write("why", "New.")),
            "bob_102_5002_hw.ipynb": course.right,
        },
    )
    quickly(course)
    assert [row[1] for row in marks_sent(course, "--all")] == ["", "102"]
    course.command("feedback", "hw", "--all")
    ((name, notebook),) = returned(course).items()
    assert (name, b"# hw: not final yet" in notebook) == ("bob_102_5002_hw.ipynb", True)
