"""The files that a path stands for: itself, or those in a folder or an archive."""

import io
import posixpath
import re
import tarfile
import zipfile

from minimr.support import files
from minimr.support.errors import InputError

_ARCHIVE = re.compile(r"(?i)\.(zip|tgz|tar(\.\w+)?)$")
_WORKBOOK = re.compile(r"(?i)\.(xls[xm]?|ods|numbers)$")
_NOTES = re.compile(r"(?i)(readme|licen[cs]e|citing)(\W.*)?")


def contents(place: files.Location) -> tuple[dict[str, bytes], list[str]]:
    """The bytes of each file by its name, and the names of notes that were passed over."""
    if _WORKBOOK.search(place.path):
        raise InputError(f"{place.name} is a workbook; save its sheet of edges as CSV.")
    if _ARCHIVE.search(place.path):
        found = _in_archive(place)
    else:
        found = {file.name: file.read() for file in files.input_files(place)}
    notes = [name for name in found if len(found) > 1 and _is_a_note(name)]
    data = {name: found[name] for name in found if name not in notes}
    return data, [posixpath.basename(name) for name in notes]


def _is_a_note(name: str) -> bool:
    return bool(_NOTES.fullmatch(posixpath.basename(name)))


def _in_archive(place: files.Location) -> dict[str, bytes]:
    with place.trying("read"):
        members = _members(place.system.cat_file(place.path))
    visible = sorted(name for name in members if not re.search(r"(^|/)[_.]", name))
    folders = sorted({posixpath.dirname(name) for name in visible if not _is_a_note(name)})
    if len(folders) > 1:
        raise InputError(f"{place.name} has files in several folders; unpack it, and name one.")
    for folder in folders:
        own = {posixpath.basename(n): members[n] for n in members if posixpath.dirname(n) == folder}
        files.require_whole(place.name, list(own), own.get("_SUCCESS", b""))
    return {f"{place.name}/{name}": members[name] for name in visible}


def _members(data: bytes) -> dict[str, bytes]:
    if zipfile.is_zipfile(io.BytesIO(data)):
        with zipfile.ZipFile(io.BytesIO(data)) as zipped:
            return {name: zipped.read(name) for name in zipped.namelist() if name[-1] != "/"}
    with tarfile.open(fileobj=io.BytesIO(data)) as tar:
        opened = {each.name: tar.extractfile(each) for each in tar if each.isfile()}
        return {posixpath.normpath(name): file.read() for name, file in opened.items() if file}
