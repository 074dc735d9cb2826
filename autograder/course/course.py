"""A course: its folders, its configuration, its gradebook, and the lock on changing them."""

import glob
import json
import os
import re
import secrets
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import chdir, contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from nbgrader.api import Gradebook, InvalidEntry, MissingEntry
from nbgrader.apps.baseapp import NbGrader
from nbgrader.apps.zipcollectapp import ZipCollectApp
from nbgrader.exchange.default import Exchange
from sqlalchemy import Column, MetaData, String, Table, Text, make_url, select
from sqlalchemy.exc import DBAPIError
from traitlets import TraitError
from traitlets.config import Config
from traitlets.config.loader import PyFileConfigLoader

from autograder.course.new import CONFIG
from autograder.course.permissions import let_the_group_write, share_with_the_group, shut_out_others
from autograder.course.tables import write_whole
from autograder.grading.files import LITTER, Files, instructors_files
from minimr.runtime.errors import InputError


class Course:
    """`app` is the part of nbgrader at work, which has the configuration and the log."""

    def __init__(self, app: Any) -> None:
        self.app, self.coursedir, self.log = app, app.coursedir, app.log
        self.root, self.ignore = Path(self.coursedir.root), [*self.coursedir.ignore, *LITTER]
        require_loadable(self.root)
        self._keep_private()
        complete_settings(self.root, app)

    def _keep_private(self) -> None:
        if self.coursedir.groupshared:
            let_the_group_write()
        for folder in (self.root, self.folder("source", ".").resolve()):
            is_outermost = self.root.resolve() not in folder.parents
            try:
                if is_outermost and shut_out_others(folder, self.coursedir.groupshared):
                    self.log.info("Closed %s to other accounts.", folder)
            except OSError:
                self.log.warning("Other accounts can read %s. Have its owner close it.", folder)

    @classmethod
    def find(cls, folder: Path) -> "Course":
        """The course in `folder`, or in its `course/`, configured as nbgrader would there."""
        for root in (folder.resolve(), folder.resolve() / "course"):
            if (root / CONFIG).is_file():
                require_loadable(root)
                with chdir(root):
                    app = NbGrader(log_level="WARN")
                    app.initialize([])
                    return cls(app)
        raise InputError(
            f"There is no {CONFIG} here. Go to a course, or run: minimr-course new DIR"
        )

    def folder(self, step: str, assignment: str, student: str = ".") -> Path:
        """The folder for "source", "release", "submitted", "autograded" or "feedback"."""
        directory = getattr(self.coursedir, f"{step}_directory")
        return Path(os.path.normpath(self.coursedir.format_path(directory, student, assignment)))

    def files(self, step: str, assignment: str, student: str = ".") -> Files:
        """All in a "source", "release" or "autograded" folder, but for its notebooks."""
        return instructors_files(self.folder(step, assignment, student), [*self.ignore, "*.ipynb"])

    def downloads(self, assignment: str, step: str = "archive") -> Path:
        """Where `zip_collect` finds an assignment's "archive", or puts what it has "extracted"."""
        traits = ZipCollectApp.class_traits()
        settings = {name: trait.default_value for name, trait in traits.items()}
        settings |= self.app.config.get("ZipCollectApp", {})
        place = settings["collect_directory_structure"].format(
            downloaded=settings["downloaded_directory"],
            assignment_id=assignment,
            collect_step=settings[f"{step}_directory"],
        )
        return Path(os.path.normpath(self.root / place))

    def private_places(self) -> list[Path]:
        """All that students' code must not read, wherever the settings and links have put it."""
        steps = ("source", "solution", "submitted", "autograded", "feedback")
        places = [self.root, *(self.folder(step, ".") for step in steps)]
        places += [*self.folder("source", ".").glob("*/"), self.downloads(".").parent]
        places.append(Path(Exchange(config=self.app.config).root))
        return [place.resolve() for place in [*places, self.database or self.root]]

    @property
    def database(self) -> Path | None:
        """The gradebook's file, if it is in one."""
        url = make_url(self.coursedir.db_url)
        return self.root / str(url.database) if url.get_backend_name() == "sqlite" else None

    def assignments_in(self, step: str) -> list[str]:
        """The assignments that have a notebook in the "source" or the "release" folder."""
        return sorted({path.parent.name for path in self.folder(step, ".").glob("*/*.ipynb")})

    def folders_in(self, step: str, assignment: str, student: str = "*") -> list[tuple[str, str]]:
        """The assignment and the student of each of a step's folders that matches the patterns."""
        if self.folder(step, assignment, student).exists():  # an id may look like a pattern
            assignment, student = glob.escape(assignment), glob.escape(student)
        step = getattr(self.coursedir, f"{step}_directory")
        structure = self.coursedir.directory_structure
        pattern = structure.format(nbgrader_step=step, student_id=student, assignment_id=assignment)
        names = self.coursedir.format_path(step, "(?P<student>.*)", "(?P<assignment>.*)", True)
        paths = [os.path.join(self.root, path) for path in glob.glob(pattern, root_dir=self.root)]
        matches = [re.fullmatch(names, path) for path in paths if os.path.isdir(path)]
        return sorted((found["assignment"], found["student"]) for found in matches if found)

    def gradebook(self) -> Any:
        return Gradebook(self.coursedir.db_url, self.coursedir.course_id)

    def seed(self, create: bool = False) -> str:
        """The course's secret, from which the extra inputs are made."""
        path = self.root / "private-seed.txt"
        if create and not path.exists():
            with tempfile.NamedTemporaryFile("w", dir=self.root, delete=False) as file:  # mode 600
                file.write(secrets.token_hex(16))
            os.replace(file.name, path)
        return path.read_text().strip() if path.exists() else ""

    @contextmanager
    def locked(self, patience: float = 3) -> Iterator[None]:
        """Keep other commands from changing the course meanwhile. It waits so many seconds."""
        mode = 0o664 if self.coursedir.groupshared else 0o644
        try:
            lock = FileLock(self.root / ".minimr.lock", mode=mode).acquire(timeout=patience)
        except Timeout:
            raise InputError(
                "Another command is grading or changing this course. Try again when it is done."
            ) from None
        with lock:
            try:
                yield
            finally:
                if self.coursedir.groupshared:
                    share_with_the_group(self.root)


def find_assignment(gradebook: Any, name: str) -> Any:
    try:
        return gradebook.find_assignment(name)
    except MissingEntry:
        raise InputError(
            f"{name} has not been generated. Run: nbgrader generate_assignment {name}"
        ) from None


@contextmanager
def plain_errors() -> Iterator[None]:
    """Turn the troubles that a disk or a database can have into a sentence."""
    try:
        yield
    except (DBAPIError, InvalidEntry) as error:
        cause = getattr(error, "orig", None) or str(error).splitlines()[0]
        raise InputError(
            f"Cannot use the gradebook ({cause}). Mend that, and run this again."
        ) from None
    except TraitError as error:
        raise InputError(f"A setting is wrong. {error}") from None
    except OSError as error:
        where = f" ({error.filename})" if error.filename else ""
        raise InputError(
            f"Cannot go on: {error.strerror or error}{where}. Mend that, and run this again."
        ) from None


# The settings that make a folder one of our courses, and keeping an older course's complete.

_PLUGINS: dict[str, dict[str, Any]] = {
    "Autograde": {
        "exporter_class": "autograder.plugin.SafeGrading",
        "autograde_preprocessors": ["autograder.plugin.NeverExecute"],
    },
    "GenerateAssignment": {"exporter_class": "autograder.plugin.Release"},
    "GenerateFeedback": {"exporter_class": "autograder.plugin.Feedback"},
    "ExportApp": {"plugin_class": "autograder.plugin.Export"},
    "ExchangeCollect": {"update": True},
    # A new course has those above in both of its configuration files. It has these only in the
    # first, since another exchange's own settings must be able to replace them.
    "ExchangeFactory": {
        "collect": "autograder.plugin.Collect",
        "release_feedback": "autograder.plugin.ReleaseFeedback",
    },
}


def require_loadable(root: Path) -> None:
    """nbgrader only logs an error in the configuration, and goes on without any of it."""
    if (root / CONFIG).is_file():
        try:
            PyFileConfigLoader(CONFIG, str(root)).load_config()
        except Exception as error:
            raise InputError(f"{root / CONFIG} has an error: {error}.") from None


def complete_settings(root: Path, app: Any) -> None:
    """Add to the course's JSON configuration those of our plugins that it does not set at all."""
    path = root / "nbgrader_config.json"
    lacking = [(a, b) for a, names in _PLUGINS.items() for b in names if b not in app.config[a]]
    if not lacking or not (root / CONFIG).is_file():
        return
    with suppress(OSError, ValueError):  # a course that cannot be written to can still be read
        settings = json.loads(path.read_bytes()) if path.exists() else {}
        for section, name in lacking:
            settings.setdefault(section, {}).setdefault(name, _PLUGINS[section][name])
            app.config.merge(Config({section: {name: _PLUGINS[section][name]}}))
        write_whole(path, f"{json.dumps(settings, indent=2)}\n".encode())
        added = ", ".join(f"{section}.{name}" for section, name in lacking)
        app.log.warning("Added to %s, for this version of minimr: %s", path.name, added)


# The facts that nbgrader has no place for, kept in one more table of its gradebook. They are saved
# by the same commit as the marks, and backed up with them.

_TABLE = Table(
    "minimr",
    MetaData(),
    Column("key", String(700), primary_key=True),
    Column("value", Text, nullable=False),
)


class Store:
    """JSON values under keys such as `("extension", assignment, student)`."""

    def __init__(self, gradebook: Any) -> None:
        self._db = gradebook.db
        _TABLE.create(self._db.connection(), checkfirst=True)
        self._values = defaultdict[tuple[str, ...], dict[str, Any]](dict)  # as `under` gives them
        for key, value in self._db.execute(select(_TABLE)):
            *start, last = json.loads(key)
            self._values[tuple(start)][last] = json.loads(value)

    def get(self, *key: str) -> Any:
        return self._values[key[:-1]].get(key[-1])

    def under(self, *start: str) -> dict[str, Any]:
        """The values whose keys have one more part than `start`, by that part."""
        return dict(self._values[start])

    def put(self, *key: str, value: Any) -> None:
        """Set the value, or with None remove it. The gradebook's next commit saves it."""
        if value == self.get(*key):
            return
        self._db.execute(_TABLE.delete().where(_TABLE.c.key == json.dumps(key)))
        self._values[key[:-1]].pop(key[-1], None)
        if value is not None:
            self._db.execute(_TABLE.insert().values(key=json.dumps(key), value=json.dumps(value)))
            self._values[key[:-1]][key[-1]] = json.loads(json.dumps(value))

    def commit(self) -> None:
        self._db.commit()
