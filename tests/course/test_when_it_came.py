"""When work came decides whether it is late, and which of two uploads counts."""

# ruff: noqa: F811
import shutil

import pytest

from tests.course.platforms import collect, roster, worksheet
from tests.course.terms import ZERO
from tests.course.test_one_download import ADA, ADA_IS_LATE, ADAS, course, put_back  # noqa: F401


def set_the_due_date(course, day):
    with course.gradebook() as book:
        book.update_or_create_assignment("hw", duedate=f"2027-01-0{day} 12:00 UTC")


def test_emailed_work_keeps_its_time_or_is_looked_at_when_an_upload_follows(course):
    course.configure(ZERO)
    set_the_due_date(course, 2)
    for who in ("ada_101", "bob_102"):
        course.submit(who, course.right.encode())
        course.submit(who, b"2027-01-01 12:00 UTC", "timestamp.txt")
    collect(course, {"ada_LATE_101_1_hw.ipynb": course.right, "bob_102_2_hw.ipynb": course.wrong})
    assert course.standing() == {"ada_101": 5, "bob_102": "review"}
    shutil.rmtree(course.root / "downloaded/hw/to-compare/bob_102")
    assert course.standing()["bob_102"] == 0


def test_a_typed_time_is_read_as_it_is_meant_or_asked_for_again(course):
    course.configure(ZERO)
    set_the_due_date(course, 1)
    stamps = {
        "wide": ("2027-01-01 13:00 UTC\r\n".encode("utf-16"), 0),
        "marked": ("2027-01-01 13:00 UTC".encode("utf-8-sig"), 0),
        "named": (b"2027-01-01 14:00 Europe/Moscow", 5),
        "unclear": (b"2027-01-01 11:00 PST", "review"),
        "evening": (b"2027-01-01 6:30 PM", "review"),
        "in words": (b"1 January 2027 11:00 UTC", 5),
        "either day": (b"01/02/2027 10:00 UTC", "review"),
        "no day": (b"10:00 UTC", "review"),
        "in hours": (b"2027-01-01 08:00 -05", 0),
        "nonsense": (b"\x00\xff soon", "review"),
    }
    for who, (stamp, _) in stamps.items():
        course.submit(who, course.right.encode())
        course.submit(who, stamp, "timestamp.txt")
    course.submit("misnamed", course.right.encode())
    course.submit("misnamed", b"2027-01-09 12:00 UTC", "timestamp.txt.txt")
    expected = {who: standing for who, (_, standing) in stamps.items()}
    assert course.standing() == expected | {"misnamed": "review"}


def test_only_the_work_that_the_download_had_is_surely_late(course):
    course.configure(ZERO)
    course.submit("ada_101", course.right.encode())
    collect(
        course, {"ada_LATE_101_1_hw.ipynb": course.wrong, "bob_LATE_102_2_hw.ipynb": course.right}
    )
    course.standing()
    put_back(course, "ada_101")
    assert course.standing() == {"ada_101": "review", "bob_102": 0}


def hand_in(course, who, day, work):
    came = f"2027-01-0{day} 12:00:00.000000 UTC"
    (folder := course.root / f"exchange/minimr/inbound/{who}+hw+{came}+x").mkdir(parents=True)
    (folder / "hw.ipynb").write_text(work)
    (folder / "timestamp.txt").write_text(came)


def test_before_the_due_date_means_before_each_students_own_deadline_today(course):
    set_the_due_date(course, 3)
    for who in ("ada", "bob", "cy"):
        hand_in(course, who, 1, course.wrong)
    for who in ("ada", "bob", "cy", "di"):
        hand_in(course, who, 4, course.right)
        hand_in(course, who, 9, course.wrong)
    course.press("collect")
    course.submit("cy", course.right.encode())
    course.submit("cy", b"2027-01-02 12:00 UTC", "timestamp.txt")
    course.configure("c.ExchangeCollect.before_duedate = True")
    course.press("collect")
    assert course.standing() == {"ada": 0, "bob": 0, "cy": 5, "di": 0}
    assert len(list(course.root.glob("downloaded/hw/replaced/*/*/hw/hw.ipynb"))) == 2
    for who in ("ada", "di"):
        course.command("extend", "hw", who, "--days", 2)
        assert course.quick_grades()[who]["to_do"] == "run nbgrader collect hw --before-duedate"
    for _ in range(2):
        course.press("collect")
        assert course.standing() == {"ada": 5, "bob": 0, "cy": 5, "di": 5}


def test_work_that_was_filed_by_hand_outlasts_collecting_before_the_due_date(course):
    for who, day in (("ada", 2), ("bob", 5)):
        hand_in(course, who, 1, course.wrong)
        course.submit(who, course.right.encode())
        course.submit(who, f"2027-01-0{day} 12:00 UTC".encode(), "timestamp.txt")
    hand_in(course, "ada", 4, course.wrong)
    course.configure("c.ExchangeCollect.before_duedate = True")
    course.press("collect")
    set_the_due_date(course, 3)
    assert course.standing() == {"ada": "review", "bob": 5}
    course.press("collect")
    put_back(course, "ada")
    course.press("collect")
    assert course.standing() == {"ada": 5, "bob": 5}


def test_newer_work_stays_in_any_zone_and_an_emptied_folder_is_collected_again(course):
    for who in ("ada", "bob"):
        hand_in(course, who, 2, course.wrong)
    course.submit("ada", course.right.encode())
    course.submit("ada", b"2027-01-02 08:00:00 -0500", "timestamp.txt")
    course.press("collect")
    for path in course.root.glob("submitted/bob/hw/*"):
        path.unlink()
    course.submit("bob", b"", ".DS_Store")
    assert course.standing() == {"ada": 5, "bob": "missing"}
    course.press("generate_feedback", "ada")
    assert "ada cannot fetch it" in course.press("release_feedback", "ada")


def test_the_exchange_undoes_nothing_and_a_person_says_which_work_is_newer(course):
    def after_collecting():
        course.press("collect")
        course.press("autograde", "*")
        return {who: r["to_do"][:2] or r["score"] for who, r in course.quick_grades().items()}

    hand_in(course, "ada", 2, course.wrong)
    hand_in(course, "bob", 2, course.wrong)
    course.submit("bob", course.right.encode())
    assert after_collecting() == {"ada": "0.0", "bob": "if"}
    put_back(course, "bob")
    course.submit("ada", course.right.encode())
    course.submit("ada", b"2027-01-01 12:00 UTC", "timestamp.txt")
    assert after_collecting() == {"ada": "5.0", "bob": "5.0"}
    hand_in(course, "bob", 4, course.wrong)
    assert after_collecting() == {"ada": "5.0", "bob": "if"}
    shutil.rmtree(course.root / "downloaded/hw/to-compare/bob")
    hand_in(course, "bob", 5, course.wrong)
    assert after_collecting() == {"ada": "5.0", "bob": "0.0"}
    kept = [path.read_text() for path in sorted(course.root.glob("downloaded/**/hw.ipynb"))]
    assert kept == [course.right, course.right, course.wrong]


@pytest.mark.parametrize(
    ("file", "class_list", "standing"),
    [
        ("LATE_anon_Ab3xY_5001_hw.ipynb", roster((101, "ada"), (102, "bob")), "review"),
        ("ada_LATE_101_5001_hw.ipynb", None, "review"),
        (ADAS, worksheet(ADA_IS_LATE), "review"),
        ("team_LATE_101_5001_hw.ipynb", roster((101, "ada"), (102, "bob")), "review"),
        ("adaa_LATE_101_5001_hw.ipynb", roster((101, "ada"), (102, "bob")), "graded"),
    ],
    ids=["anonymous", "no roster", "no address", "a group's", "somebody else's"],
)
def test_late_work_is_looked_at_if_an_extension_could_be_its_own(
    course, file, class_list, standing
):
    course.configure(ZERO)
    with course.gradebook() as book:
        book.add_student("bob")
    course.command("extend", "hw", "bob", "--days", 5)
    collect(course, {file: course.right}, class_list)
    course.standing()
    assert {row["status"] for row in course.quick_grades().values()} == {standing, "missing"}
    notes = "".join(row["notes"] for row in course.quick_grades().values())
    assert ("if it is the work of bob" in notes) == (standing == "review")


def test_work_that_came_by_email_is_looked_at_once_moodle_shows_an_upload(course):
    bobs, bob = (
        {"Bob_8_assignsubmission_file/hw.ipynb": course.right},
        (8, "Bob", "b@x.org", "", ""),
    )
    collect(course, bobs, worksheet(ADA, bob).replace("Submitted", "No submission", 1))
    course.submit("ada_7", course.wrong.encode())
    course.submit("ada_7", b"2027-03-01 12:00 UTC", "timestamp.txt")
    assert course.standing()["ada_7"] == 0
    collect(course, bobs, worksheet(ADA, bob).replace("Yes,-", "Yes,Friday", 1))
    assert course.standing()["ada_7"] == "review"
    course.submit("ada_7", b"2027-03-05 12:00 UTC", "timestamp.txt")
    assert course.standing()["ada_7"] == 0


def test_late_work_is_looked_at_when_the_deadline_has_moved_since_it_was_downloaded(course):
    course.configure(ZERO)
    standings = []
    for day in (1, 20):
        with course.gradebook() as book:
            book.update_or_create_assignment("hw", duedate=f"2020-12-{day} 12:00 UTC")
        if day == 1:
            collect(course, {"ada_LATE_101_5001_hw.ipynb": course.right})
            course.standing()
        standings.append(course.quick_grades()["ada_101"]["status"])
    assert standings == ["graded", "review"]
    assert course.standing() == {"ada_101": "review"}  # which collects the same download again


def test_a_timestamp_settles_late_work_only_once_there_is_a_due_date(course):
    course.configure(ZERO)
    collect(course, {"ada_LATE_101_1_hw.ipynb": course.right, "bob_102_2_hw.ipynb": course.right})
    for who in ("ada_101", "bob_102"):
        course.submit(who, b"2027-01-02 12:00 UTC", "timestamp.txt")
    assert course.standing() == {"ada_101": "review", "bob_102": 5}
    set_the_due_date(course, 1)
    assert course.quick_grades()["ada_101"]["score"] == "0.0"


def test_the_exchanges_time_holds_only_for_the_work_that_came_then(course):
    course.configure(ZERO)
    set_the_due_date(course, 3)
    hand_in(course, "ada", 4, course.wrong)
    hand_in(course, "bob", 2, course.right)
    course.submit("bob", course.wrong.encode())
    course.submit("bob", b"2027-01-09 12:00 UTC", "timestamp.txt")  # by mistake
    course.press("collect")
    course.submit("ada", course.right.encode())
    assert course.standing() == {"ada": "review", "bob": 0}
    for who in ("ada", "bob"):
        course.submit(who, b"2027-01-01 12:00 UTC", "timestamp.txt")
    course.press("collect")
    assert course.standing() == {"ada": 5, "bob": 5}
