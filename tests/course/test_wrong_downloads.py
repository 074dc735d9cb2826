"""A download that is wrong, broken or mixed with another never gives a final mark."""

import io
import json
import os
import shutil
import zipfile

import pytest

from autograder.grading.files import copy_files
from tests.course.courses import Course, answer, graded
from tests.course.platforms import download, in_march, worksheet, zipped
from tests.course.terms import ZERO

CELLS = [answer("one", "one = 1"), graded("test", "assert one == 1", 5)]


@pytest.fixture
def course(tmp_path):
    course = Course.ordinary(tmp_path, CELLS)
    course.press("generate_assignment")
    return course


def refusal(course, capfd):
    with pytest.raises(SystemExit):
        course.collect()
    return capfd.readouterr().err


def test_another_assignments_download_with_the_same_cells_is_held_until_it_is_deleted(course):
    resit = course.another("resit", CELLS, name="hw")
    own = course.notebook().write("one", "one = 2")
    download(course, "1.zip", {"ada_101_5001_hw.ipynb": json.dumps(own)})
    files = {"ada_101_6001_hw.ipynb": json.dumps(resit.notebook(name="hw"))}
    wrong = download(course, "2.zip", files)
    assert course.standing() == {"ada_101": "review"}
    assert "another assignment, resit" in course.quick_grades()["ada_101"]["notes"]
    assert "Left out ada_101" in course.command("marks", "hw", "--all", ok=False)
    wrong.unlink()
    assert course.standing() == {"ada_101": 0}


def test_deleting_the_only_download_takes_its_marks_back(course):
    only = download(course, "1.zip", {"ada_101_5001_hw.ipynb": json.dumps(course.notebook())})
    assert course.standing() == {"ada_101": 5}
    only.unlink()
    assert course.quick_grades()["ada_101"]["to_do"] == "run nbgrader zip_collect hw --force"
    course.collect()
    assert course.quick_grades() == {}


def test_no_mark_is_final_beside_a_download_that_was_cut_short(course, capfd):
    first = download(course, "1.zip", {"ada_101_5001_hw.ipynb": json.dumps(course.notebook())})
    course.standing()
    (course.archive / "2.zip").write_bytes(first.read_bytes()[:99])
    assert f"Cannot open {course.archive / '2.zip'}" in refusal(course, capfd)
    assert course.quick_grades()["ada_101"]["status"] == "ungraded"


def test_the_feedback_does_not_pass_for_a_newer_download(course, capfd):
    download(course, "1.zip", {"ada_101_5001_hw.ipynb": json.dumps(course.notebook())})
    course.standing()
    course.command("feedback", "hw")
    shutil.copy(course.root / "returned/hw-feedback.zip", course.archive)
    assert "hw-feedback" in refusal(course, capfd)


def test_the_date_of_an_unzipped_file_never_makes_it_the_newer_one(course, capfd):
    first, second = two_uploads(course, "Moodle")
    unzip(first, course.archive / "old", 9_999)
    download(course, "new.zip", second)
    assert "nothing shows for sure which is newer" in refusal(course, capfd)
    shutil.rmtree(course.archive / "old")
    assert course.standing() == {"ada_101": 5}


def test_a_zip_of_downloads_is_opened_down_to_the_students_own_zips(course):
    own = zipped({"hw.ipynb": json.dumps(course.notebook())})
    download(course, "all.zip", {"1.zip": zipped({"ada_101_5001_work.zip": own})})
    assert course.standing() == {"ada_101": 5}


def two_uploads(course, system):
    """The first has a wrong helper. The second mends it, and renames the notebook."""
    work = json.dumps(course.notebook().write("one", "from helper import one"))
    first = {"hw.ipynb": work, "helper.py": "one = 2"}
    second = {"final.ipynb": work, "helper-1.py": "one = 1"}
    for start, files in ((5001, first), (6001, second)):
        canvas = [f"ada_101_{start + n}_{name}" for n, name in enumerate(files)]
        moodle = [f"ada_101_assignsubmission_file/{name}" for name in files]
        yield dict(zip(canvas if system == "Canvas" else moodle, files.values(), strict=True))


def unzip(files, folder, day):
    zipfile.ZipFile(io.BytesIO(zipped(files))).extractall(folder)
    for name in files:
        os.utime(folder / name, (1.7e9 + day * 86_400,) * 2)


@pytest.mark.parametrize("system", ["Canvas", "Moodle"])
@pytest.mark.parametrize(
    ("folder", "day", "sign"),
    [("", 1, "lie loose"), ("all", 2, "have different dates"), ("all", 1, "repeat a name")],
)
def test_two_downloads_unzipped_together_are_refused(course, capfd, system, folder, day, sign):
    first, second = two_uploads(course, system)
    unzip(first, course.archive / folder, 1)
    unzip(second, course.archive / folder, day)
    assert f"The files of ada in {course.archive / folder} {sign}" in refusal(course, capfd)
    assert not (course.root / "submitted").exists()


@pytest.mark.parametrize(
    ("system", "kept_as"), [("Canvas", "folders"), ("Canvas", "zips"), ("Moodle", "zips")]
)
def test_downloads_that_are_kept_apart_give_the_newest_upload_whole(course, system, kept_as):
    (course.archive / "all").mkdir()
    for day, files in enumerate(two_uploads(course, system), 1):
        if kept_as == "folders":
            unzip(files, course.archive / "all" / f"{9 - day}", day)
        else:
            download(course, f"all/{9 - day}.zip", files, day)
    assert course.standing() == {"ada_101": 5}
    collected = sorted(path.name for path in course.root.glob("submitted/*/*/*"))
    assert collected == ["final.ipynb", "helper-1.py"]


@pytest.mark.parametrize("inside", ["Ada_7_assignsubmission_file/", "Ada_7_assignsubmission_file_"])
def test_the_dates_in_a_students_own_zip_decide_nothing(course, inside):
    course.configure(ZERO)
    uploads = [(course.notebook().write("one", "one = 2"), 30), (course.notebook(), 1)]
    for day, (work, their_day) in enumerate(uploads, 1):
        files = {f"{inside}work.zip": zipped({"hw.ipynb": json.dumps(work)}, their_day)}
        saved = (1.7e9 + day * 86_400,) * 2
        os.utime(download(course, f"{day}.zip", files, day), saved)
    (course.archive / "sheet.csv").write_text(worksheet((7, "Ada", "ada@x.org", "", "")))
    os.utime(course.archive / "sheet.csv", saved)
    assert course.standing() == {"ada_7": 5}


def test_a_download_that_is_named_like_a_students_file_is_still_a_download(course):
    _, second = two_uploads(course, "Moodle")
    shutil.copy(
        download(course, "CS_101_2026_hw.zip", second), course.archive / "CS_101_2026_b.zip"
    )
    assert course.standing() == {"ada_101": 5}


def test_what_was_put_right_by_hand_returns_when_a_wrong_download_is_deleted(course):
    wrong = json.dumps(course.notebook().write("one", "one = 2"))
    download(course, "1.zip", {"ada_101_5001_hw.ipynb": wrong})
    course.standing()
    for who in ("ada_101", "bob_102"):
        course.submit(who, course.notebook())
    for _ in range(2):
        files = {"ada_101_6001_other.pdf": "%PDF", "bob_102_6002_other.pdf": "%PDF"}
        course.standing()
        other = download(course, "2.zip", files)
        assert {row["status"] for row in course.quick_grades().values()} == {"ungraded"}
        assert course.standing() == {"ada_101": "failed", "bob_102": "failed"}
        other.unlink()
        assert course.standing() == {"ada_101": 5, "bob_102": 5}


def test_a_collection_that_would_replace_work_filed_by_hand_changes_nothing(course):
    course.submit("bob_102", course.notebook())
    work = json.dumps(course.notebook())
    download(course, "1.zip", {"ada_101_5001_hw.ipynb": work, "bob_102_5002_hw.pdf": "%PDF"})
    assert "exists already" in course.nbgrader("zip_collect", ok=False).stderr
    assert [path.name for path in course.root.glob("submitted/*")] == ["bob_102"]


def test_a_download_whose_collection_was_interrupted_can_be_taken_back(course, monkeypatch):
    def stop_at_bob(files, folder):
        if "bob_102" in folder.parts:
            raise KeyboardInterrupt
        copy_files(files, folder)

    right, wrong = course.notebook(), course.notebook().write("one", "one = 2")
    download(course, "1.zip", {"ada_101_5001_hw.ipynb": json.dumps(right)})
    course.standing()
    names = ["ada_101_6001_hw.ipynb", "bob_102_6002_hw.ipynb"]
    other = download(course, "2.zip", dict.fromkeys(names, json.dumps(wrong)))
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr("autograder.lms.collect.copy_files", stop_at_bob)
        course.collect()
    other.unlink()
    course.press("autograde", "ada_101")
    assert course.quick_grades()["ada_101"]["to_do"] == "run nbgrader zip_collect hw --force"
    assert course.standing() == {"ada_101": 5}


def test_an_old_download_that_is_unpacked_today_does_not_make_work_late_again(course, capfd):
    course.configure(ZERO)
    late = {"ada_LATE_101_5001_hw.ipynb": json.dumps(course.notebook())}
    old = download(course, "old.zip", late)
    download(course, "new.zip", {"ada_101_5001_hw.ipynb": json.dumps(course.notebook())}, day=2)
    unzip(late, course.archive / "old", 9_999)
    assert course.standing() == {"ada_101": 5}
    old.unlink()
    assert "nothing shows for sure which is newer" in refusal(course, capfd)


ADAS = "Ada_7_assignsubmission_file/"
ADA = 7, "Ada", "ada@x.org", "", ""


def test_a_moodle_download_that_lost_its_newest_file_is_not_taken_for_the_older(course, capfd):
    kept = {f"{ADAS}hw.ipynb": json.dumps(course.notebook())}
    os.utime(download(course, "1.zip", kept | {f"{ADAS}oops.py": ""}, day=2), (1e9, 1e9))
    download(course, "2.zip", kept, day=1)
    assert "nothing shows for sure which is newer" in refusal(course, capfd)


@pytest.mark.parametrize(
    "sheet",
    [worksheet(ADA).replace("Submitted", "No submission"), worksheet((21, *ADA[1:]))],
    ids=["withdrawn", "another assignment's"],
)
def test_work_that_moodles_worksheet_does_not_show_is_not_final(course, sheet):
    download(course, "1.zip", {f"{ADAS}hw.ipynb": json.dumps(course.notebook())})
    (course.archive / "sheet.csv").write_text(sheet)
    assert course.standing()["ada_7"] == "review"
    assert course.quick_grades()["ada_7"]["notes"] == "sheet.csv does not show this work"
    (course.archive / "sheet.csv").write_text(worksheet(ADA))
    assert course.standing() == {"ada_7": 5}


def test_work_that_was_submitted_long_after_its_upload_is_settled_by_its_time(course):
    files = {f"{ADAS}hw.ipynb": json.dumps(course.notebook())}
    in_march(download(course, "1.zip", files, day=1), 9)
    came = 'Yes,"Friday, 5 March 2027, 2:05 PM"'
    (course.archive / "sheet.csv").write_text(worksheet(ADA).replace("Yes,-", came))
    in_march(course.archive / "sheet.csv", 9)
    assert course.standing() == {"ada_7": "ungraded"}
    in_march(course.submit("ada_7", b"2027-03-05 14:05 UTC", "timestamp.txt"), 9)
    assert course.standing() == {"ada_7": 5}


def test_two_people_with_one_address_each_get_their_own_mark(course):
    wrong = course.notebook().write("one", "one = 2")
    files = {f"{ADAS}hw.ipynb": course.notebook(), "Bob_8_assignsubmission_file/hw.ipynb": wrong}
    download(course, "1.zip", {name: json.dumps(work) for name, work in files.items()})
    (course.archive / "sheet.csv").write_text(worksheet(ADA, (8, "Bob", "Ada@x.org", "", "")))
    assert set(course.quick_grades()) == {"ada_7", "bob_8"}
    assert course.standing() == {"ada_7": 5, "bob_8": 0}


def test_one_persons_work_under_two_numbers_is_refused(course, capfd):
    wrong = json.dumps(course.notebook().write("one", "one = 2"))
    other = download(course, "other.zip", {f"{ADAS}hw.ipynb": wrong})
    (course.archive / "sheet.csv").write_text(worksheet(ADA))
    course.standing()
    right = {"Ada_21_assignsubmission_file/hw.ipynb": json.dumps(course.notebook())}
    download(course, "own.zip", right)
    (course.archive / "sheet.csv").write_text(worksheet((21, *ADA[1:])))
    assert "ada_7 has one number in" in refusal(course, capfd)
    assert course.quick_grades()["ada_7"]["status"] == "ungraded"
    other.unlink()
    assert course.standing() == {"ada_7": 5}
