"""Opening the zips that were downloaded, and those that students put inside them."""

import errno
import os
import shutil
import time
import zipfile
from collections.abc import Callable
from pathlib import Path, PurePosixPath

from autograder.course.grading.files import LARGEST, MOST_FILES, is_junk

_DISK_TROUBLE = (errno.ENOSPC, errno.EDQUOT, errno.EROFS)


def extract_archives(archives: Path, extracted: Path, warn: Callable[[str], None]) -> None:
    """Copy the one folder to the other, with a folder in place of each zip.

    Files keep their times, and each such folder gets the time of its zip.
    """
    shutil.copytree(archives, extracted, dirs_exist_ok=True)
    for students_own in (False, True):
        for archive in sorted(path for path in extracted.rglob("*.[zZ][iI][pP]") if path.is_file()):
            try:
                _unzip(archive, students_own)
            except Exception as error:  # zipfile has half a dozen, for as many ways to be bad
                if isinstance(error, OSError) and error.errno in _DISK_TROUBLE:
                    raise
                warn(f"Cannot open {archive.name}: {error}")


def _unzip(archive: Path, limited: bool) -> None:
    folder = archive.with_suffix("")
    while folder.exists():  # the browser may have unzipped it already
        folder = folder.with_name(f"{folder.name} again")
    with zipfile.ZipFile(archive) as opened:
        entries = [entry for entry in opened.infolist() if not entry.is_dir()]
        if not entries:
            raise ValueError("it is empty")
        try:
            for entry in _within_limits(entries) if limited else entries:
                stamp = time.mktime((*entry.date_time, 0, 0, -1))
                os.utime(opened.extract(entry, folder), (stamp, stamp))
        except BaseException:
            shutil.rmtree(folder, ignore_errors=True)
            raise
    downloaded = archive.stat().st_mtime_ns
    os.utime(folder, ns=(downloaded, downloaded))
    archive.unlink()


def _within_limits(entries: list[zipfile.ZipInfo]) -> list[zipfile.ZipInfo]:
    """What is not junk, from the top down. One file too many is kept, for grading to notice."""
    wanted = [e for e in entries if not any(map(is_junk, PurePosixPath(e.filename).parts))]
    wanted.sort(
        key=lambda entry: (entry.filename.count("/"), not entry.filename.endswith(".ipynb"))
    )
    wanted = wanted[: MOST_FILES + 1]
    if not wanted or sum(entry.file_size for entry in wanted) > LARGEST:
        raise ValueError("it has no work in it, or is past the limits for a submission")
    return wanted
