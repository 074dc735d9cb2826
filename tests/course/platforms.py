"""Downloads and class lists, as Canvas and Moodle write them."""

import io
import os
import zipfile
from datetime import UTC, datetime

_WORKSHEET = (
    '\ufeffIdentifier,"Full name","Email address",Status,Group,Grade,"Maximum grade",'
    '"Grade can be changed","Last modified (submission)","Last modified (grade)",'
    '"Feedback comments"\n'
)


def worksheet(*people, most=100):
    """Each person is a number, a name, an address, the end of their status, and a group."""
    rows = [
        f'"Participant {number}","{name}",{email},"Submitted{late}",{group},,{most}.00,Yes,-,-,Old'
        for number, name, email, late, group in people
    ]
    return _WORKSHEET + "\n".join(rows)


def roster(*people, most=20):
    """Each person is a number and a login."""
    rows = [f'"{login.title()}, A",{number},{login},A,' for number, login in people]
    heads = ["Student,ID,SIS Login ID,Section,HW (77)", f"    Points Possible,,,,{most}.00"]
    return "\n".join([*heads, *rows])


def zipped(files, day=1):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as opened:
        for name, content in files.items():
            opened.writestr(zipfile.ZipInfo(name, (2027, 3, day, 0, 0, 0)), content)
    return data.getvalue()


def download(course, name, files, day=1):
    (course.archive / name).write_bytes(zipped(files, day))
    return course.archive / name


def returned(course):
    with zipfile.ZipFile(course.root / "returned" / f"{course.assignment}-feedback.zip") as opened:
        return {name: opened.read(name) for name in opened.namelist()}


def in_march(path, day):
    """Date the file to that day of March 2027."""
    os.utime(path, (datetime(2027, 3, day, tzinfo=UTC).timestamp(),) * 2)
