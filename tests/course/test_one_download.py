"""An assignment has one download and one class list, and no file's date decides anything."""

import io
import json
import os
import shutil
import subprocess
import zipfile

import pytest

from autograder.grading.files import copy_files
from tests.course.courses import Course, answer, graded
from tests.course.platforms import collect, download, roster, worksheet, zipped
from tests.course.terms import ZERO

CELLS = [answer("one", "one = 1"), graded("test", "assert one == 1", 5)]
ADAS, ADA = "Ada_7_assignsubmission_file/hw.ipynb", (7, "Ada", "ada@x.org", "", "")
ADA_IS_LATE = (*ADA[:3], " - 2 hours late", "")


@pytest.fixture
def course(tmp_path):
    course = Course.ordinary(tmp_path / "course", CELLS)
    course.press("generate_assignment")
    course.right = json.dumps(course.notebook())
    course.wrong = json.dumps(course.notebook().write("one", "one = 2"))
    return course


def refusal(course, capfd):
    with pytest.raises(SystemExit):
        course.collect()
    return capfd.readouterr().err


def put_back(course, student):
    """Do as `to_do` says, when the work that was replaced is what counts."""
    folder = course.root / course.quick_grades()[student]["to_do"].split("delete ")[1]
    shutil.rmtree(place := course.root / "submitted" / student / "hw", ignore_errors=True)
    shutil.copytree(folder / "1", place)
    shutil.rmtree(folder)


def everything_in(course):
    files = [*course.root.glob("downloaded/**/*"), *course.root.glob("submitted/**/*")]
    return {path: path.read_bytes() for path in files if path.is_file()}


def test_a_new_download_replaces_the_old_says_whose_work_changes_and_keeps_it(course):
    first = {"ada_101_1_hw.ipynb": course.wrong, "bob_102_2_hw.ipynb": course.right}
    first["cy_103_3_hw.pdf"] = "%PDF"
    collect(course, first, roster((101, "ada"), (102, "bob"), (103, "cy"), (104, "di")))
    course.submit("cy", course.right.encode())
    course.submit("di", b"by email")
    second = {"ada_101_4_hw-1.ipynb": course.right, "cy_103_3_hw.pdf": "%PDF"}
    said = collect(course, second | {"di_104_5_hw.ipynb": course.wrong})
    assert "has changed: ada, di." in said and "is gone: bob." in said
    assert course.standing() == {"ada": 5, "bob": 0, "cy": 5, "di": "review"}
    assert course.quick_grades()["bob"]["status"] == "missing"
    kept = {path.read_bytes() for path in course.root.glob("downloaded/hw/replaced/**/*.*")}
    assert kept == {zipped(first), b"by email", course.wrong.encode(), course.right.encode()}


@pytest.mark.parametrize("other", ["ada_101_2_hw.pdf", "cy_103_3_hw.pdf"])
def test_after_a_wrong_download_a_person_compares_only_what_they_had_changed(course, other):
    right = {"ada_101_1_hw.ipynb": course.wrong, "bob_102_4_hw.ipynb": course.wrong}
    collect(course, right)
    course.submit("ada_101", course.right.encode())
    collect(course, {other: "%PDF"})
    collect(course, right)
    assert course.standing() == {"ada_101": "review", "bob_102": 0}
    put_back(course, "ada_101")
    assert course.standing() == {"ada_101": 5, "bob_102": 0}


@pytest.mark.parametrize("is_filed_first", [True, False])
def test_emailed_work_is_not_forgotten_when_the_upload_goes(course, is_filed_first):
    if is_filed_first:
        course.submit("bob_102", course.right.encode())
    collect(course, {"bob_102_3_hw.pdf": "%PDF"})
    if not is_filed_first:
        course.submit("bob_102", course.right.encode())
    collect(course, {"ada_101_1_hw.ipynb": course.wrong})
    assert course.standing() == {"ada_101": 0, "bob_102": "missing"}
    put_back(course, "bob_102")
    assert course.standing() == {"ada_101": 0, "bob_102": 5}


def test_a_wrong_download_does_not_make_moodles_old_worksheet_agree_with_new_work(course):
    eves = {"Eve_21_assignsubmission_file/hw.ipynb": ""}
    collect(course, {ADAS: course.wrong}, worksheet(ADA, came="Monday"))
    for work, came in ((course.right, "Monday"), (course.wrong, "Friday")):
        collect(course, eves)
        collect(course, {ADAS: work}, worksheet(ADA, came=came))
        assert course.standing() == {"ada_7": "review"}


def test_an_id_outlasts_another_assignments_download_and_worksheet(course):
    others = {"Ada_17_assignsubmission_file/hw.ipynb": ""}
    collect(course, {ADAS: course.right}, worksheet(ADA))
    collect(course, others)
    collect(course, others, worksheet((17, *ADA[1:])))
    collect(course, {ADAS: course.right}, worksheet(ADA))
    assert course.standing() == {"ada_7": 5}


def test_a_student_of_ones_own_is_one_person_with_the_work_that_came_before_the_roster(course):
    with course.gradebook() as book:
        book.add_student("lovelace", last_name="Lovelace")
    for class_list in (None, *[roster((101, "lovelace"))] * 2):
        collect(course, {"ada_101_1_hw.ipynb": course.right}, class_list)
    assert course.standing() == {"ada_101": 5}
    by_email = course.submit("lovelace", course.wrong.encode())
    assert course.standing() == {"ada_101": "review", "lovelace": "review"}
    by_email.unlink()
    assert course.standing() == {"ada_101": 5}


@pytest.mark.parametrize("is_removed", [False, True], ids=["emptied", "removed"])
def test_nobody_whose_work_is_in_the_download_is_missing_for_good(course, is_removed):
    collect(course, {"ada_101_1_hw.ipynb": course.right})
    (notebook := course.output("submitted", "ada_101", ".ipynb")).unlink()
    if is_removed:
        notebook.parent.rmdir()
    assert course.quick_grades()["ada_101"]["to_do"] == "run nbgrader zip_collect hw --force"
    assert course.standing() == {"ada_101": 5}


def test_a_download_that_safari_unzipped_is_collected_and_may_be_named_where_it_lies(course):
    zipfile.ZipFile(io.BytesIO(zipped({ADAS: course.right}))).extractall(course.archive / "new")
    (course.archive / "new" / ".DS_Store").touch()
    download(course, {ADAS: course.wrong})
    course.command("collect", "hw", course.archive / "new")
    assert course.standing() == {"ada_7": 5}


@pytest.mark.parametrize("second", ["a zip", "a folder", "loose files", "a class list"])
def test_zip_collect_refuses_two_and_nothing_is_final_beside_them(course, capfd, second):
    collect(course, {ADAS: course.wrong}, worksheet(ADA))
    course.standing()
    if second == "a class list":
        (course.archive / "later.csv").write_text(worksheet(ADA_IS_LATE))
    elif second == "a zip":
        download(course, {ADAS: course.right})
    else:
        folder = course.archive / ("later" if second == "a folder" else "")
        zipfile.ZipFile(io.BytesIO(zipped({ADAS: course.right}))).extractall(folder)
    assert "name the one that counts: minimr-course" in refusal(course, capfd)
    assert course.quick_grades()["ada_7"]["status"] == "ungraded"


@pytest.mark.parametrize(
    ("data", "class_list", "said"),
    [
        (zipped({ADAS: "x" * 999})[:99], worksheet(ADA_IS_LATE), "Cannot open bad.zip"),
        (zipped({ADAS: "x" * 999}).replace(b"xx", b"xy", 1), worksheet(ADA), "Cannot open bad.zip"),
        (zipped({}), worksheet(ADA), "bad.zip has no file that is named"),
        (zipped({"notes.txt": ""}), worksheet(ADA), "bad.zip has no file that is named"),
        (zipped({ADAS: ""}), "Name,Mark", "bad.csv is neither"),
        (zipped({ADAS: ""}), roster((101, "ada")), "bad.csv is from Canvas"),
    ],
    ids=["cut short", "damaged", "empty", "another zip", "no list", "another system's list"],
)
def test_what_is_broken_is_refused_by_name_and_changes_nothing(course, data, class_list, said):
    collect(course, {ADAS: course.right}, worksheet(ADA))
    before = course.standing(), everything_in(course)
    (course.root / "bad.zip").write_bytes(data)
    (course.root / "bad.csv").write_text(class_list)
    refused = course.command("collect", "hw", "bad.zip", "bad.csv", ok=False)
    assert (said in refused, "\n" in refused) == (True, False)
    assert (course.standing(), everything_in(course)) == before


def test_a_draft_that_was_filed_by_hand_is_not_final_beside_a_download(course):
    course.submit("ada_101", course.wrong.encode())
    download(course, {"ada_101_5001_hw.ipynb": course.right})
    assert "exists already" in course.nbgrader("zip_collect", ok=False).stderr
    course.press("autograde", "*")
    assert course.quick_grades()["ada_101"]["status"] == "ungraded"
    course.command("marks", "hw", "--all", ok=False)
    assert course.standing() == {"ada_101": 5}


def test_work_that_was_filed_in_no_assignments_folder_has_a_row(course):
    course.submit("ada", course.right.encode())
    files = ["bob/hw.ipynb", "cy/hw1/hw.ipynb", "hw/di/hw.ipynb", "eve.ipynb"]
    for file in [*files, "ada/.ipynb_checkpoints/hw.ipynb"]:
        (path := course.root / "submitted" / file).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(course.right)
    rows = [f"submitted/{name}" for name in ("bob/hw.ipynb", "cy/hw1", "hw/di", "eve.ipynb")]
    assert course.standing() == {"ada": 5} | dict.fromkeys(rows, "failed")
    shutil.copytree(course.root / "autograded/ada/hw", course.root / "autograded/ada/hw1")
    assert "submitted/cy/hw1" not in course.standing()  # so that assignment has been removed


@pytest.mark.parametrize("class_list", ["id\nada\n", roster((101, "ada"))], ids=["own", "Canvas"])
def test_work_that_was_filed_under_an_id_on_no_class_list_is_not_final(course, class_list):
    (course.root / "list.csv").write_text(class_list)
    course.command("roster", "list.csv")
    for who in ("ada", "Adda"):
        course.submit(who, course.right.encode())
    assert course.standing() == {"ada": 5, "Adda": "review"}
    subprocess.run(course.quick_grades()["Adda"]["to_do"].split("run ")[1].split(), cwd=course.root)
    assert course.standing() == {"ada": 5, "Adda": 5}


def test_a_canvas_group_has_one_mark_whichever_member_the_download_names(course):
    collect(course, {"team_101_5001_hw.ipynb": course.wrong}, roster((101, "ada"), (102, "bob")))
    course.standing()
    collect(course, {"team_102_6001_hw.ipynb": course.right})
    course.standing()
    course.command("marks", "hw")
    assert (course.root / "returned/hw-marks.csv").read_text().splitlines()[2:] == [
        '"Bob, A",102,A,20.00'
    ]


def test_late_work_stays_late_in_a_copy_of_the_course(course, tmp_path):
    course.configure(ZERO)
    collect(course, {ADAS: course.wrong}, worksheet(ADA, came="Monday"))
    collect(course, {ADAS: course.right}, worksheet(ADA_IS_LATE, came="Friday"))
    assert course.standing() == {"ada_7": 0}
    copy = Course(shutil.copytree(course.root, tmp_path / "copy"), "hw")
    for number, path in enumerate(copy.root.rglob("*")):
        os.utime(path, (2e9 - number,) * 2)
    assert copy.quick_grades() == course.quick_grades()


def test_an_upload_and_its_row_have_to_change_together(course):
    def with_worksheet(came, person=ADA):
        (course.root / "sheet.csv").write_text(worksheet(person, came=came))
        course.command("roster", "sheet.csv", "hw")
        return course.standing()["ada_7"]

    collect(course, {ADAS: course.wrong}, worksheet(ADA, came="Monday"))
    collect(course, {ADAS: course.right})
    assert (course.standing()["ada_7"], with_worksheet("Monday")) == ("review", "review")
    assert with_worksheet("Tuesday") == 5
    assert with_worksheet("Friday") == "review"  # so there is newer work than this download
    collect(course, {ADAS: course.wrong})
    assert course.standing()["ada_7"] == 0
    collect(course, {ADAS: course.right})
    course.submit("ada_7", b"2027-03-05 14:05 UTC", "timestamp.txt")
    assert course.standing()["ada_7"] == 5
    assert with_worksheet("Saturday") == "review"  # of which that timestamp says nothing
    collect(course, {ADAS: course.right, "Bob_8_assignsubmission_file/hw.ipynb": ""})
    assert course.standing()["ada_7"] == "review"


def test_a_newer_row_is_not_settled_by_a_download_that_is_new_only_for_others(course):
    bobs, bob = "Bob_8_assignsubmission_file/hw.ipynb", (8, "Bob", "bob@x.org", "", "")
    collect(course, {ADAS: course.wrong}, worksheet(ADA, came="Monday"))
    collect(course, {ADAS: course.wrong, bobs: course.right}, worksheet(ADA, bob, came="Friday"))
    assert course.standing() == {"ada_7": "review", "bob_8": 5}
    course.submit("ada_7", b"2027-03-05 14:05 UTC", "timestamp.txt")  # it was the same file again
    assert course.standing()["ada_7"] == 0


@pytest.mark.parametrize(
    "sheet",
    [worksheet(ADA).replace("Submitted", "No submission"), worksheet((21, *ADA[1:]))],
    ids=["withdrawn", "another assignment's"],
)
def test_work_that_moodles_worksheet_does_not_show_is_not_final(course, sheet):
    collect(course, {ADAS: course.right}, sheet)
    assert course.standing()["ada_7"] == "review"
    assert course.quick_grades()["ada_7"]["notes"] == "Moodle's worksheet does not show this work"
    collect(course, {ADAS: course.right}, worksheet(ADA, (8, "Bob", "bob@x.org", "", ""), came="1"))
    assert course.standing() == {"ada_7": 5, "bob_8": "missing"}  # which is not final either


def test_two_people_with_one_address_each_get_their_own_mark(course):
    files = {ADAS: course.right, "Bob_8_assignsubmission_file/hw.ipynb": course.wrong}
    collect(course, files, worksheet(ADA, (8, "Bob", "Ada@x.org", "", "")))
    assert course.standing() == {"ada_7": 5, "bob_8": 0}


def test_another_assignments_download_with_the_same_cells_is_held(course):
    resit = course.another("resit", CELLS, name="hw")
    collect(course, {"ada_101_6001_hw.ipynb": json.dumps(resit.notebook(name="hw"))})
    assert course.standing() == {"ada_101": "review"}
    assert "another assignment (resit)" in course.quick_grades()["ada_101"]["notes"]


def test_deleting_the_only_download_takes_its_marks_back(course):
    only = download(course, {"ada_101_5001_hw.ipynb": course.right}, "CS_101_2026_hw.zip")
    assert course.standing() == {"ada_101": 5}
    only.unlink()
    assert course.quick_grades()["ada_101"]["to_do"] == "run nbgrader zip_collect hw --force"
    course.collect()
    assert course.quick_grades() == {}


def test_a_collection_that_was_interrupted_can_be_taken_back(course, monkeypatch):
    def stop_at_bob(files, folder):
        if "bob_102" in folder.parts:
            raise KeyboardInterrupt
        copy_files(files, folder)

    first = {"ada_101_5001_hw.ipynb": course.right}
    download(course, first)
    course.standing()
    download(course, dict.fromkeys(["ada_101_61_hw.ipynb", "bob_102_62_hw.ipynb"], course.wrong))
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr("autograder.lms.collect.copy_files", stop_at_bob)
        course.collect()
    download(course, first)
    course.press("autograde", "ada_101")
    assert course.quick_grades()["ada_101"]["to_do"] == "run nbgrader zip_collect hw --force"
    assert course.standing() == {"ada_101": 5}


def test_a_mark_by_hand_stays_with_its_upload_or_is_asked_for_again(course):
    collect(course, {"anon_Ab3xY_5001_hw.ipynb": course.wrong}, roster((101, "ada"), (102, "bob")))
    course.standing()
    course.mark("anon_Ab3xY", "test", 3)
    named = {"team_101_5001_hw.ipynb": course.wrong}
    for files in (named, {"bob_102_7001_other.pdf": "%PDF"}, named):
        collect(course, files)
    assert course.standing()["anon_Ab3xY"] == 3
    collect(course, {"team_102_5002_hw.ipynb": course.wrong})
    assert course.standing()["bob"] == "review"
    assert "was given 3 by hand under another id" in course.quick_grades()["bob"]["notes"]
    course.mark("bob", "test", 3)
    assert course.standing()["bob"] == 3


def test_a_mark_by_hand_is_asked_for_again_when_misfiled_work_is_moved(course):
    misfiled = course.submit("adda", course.wrong.encode())
    course.standing()
    course.mark("adda", "test", 3)
    course.submit("ada", misfiled.read_bytes())
    misfiled.unlink()
    assert course.standing()["ada"] == "review"
