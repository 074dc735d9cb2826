"""The classes that `nbgrader_config.py` names. Courses store these names, so they never move."""

import glob
import shutil
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from nbconvert.exporters import HTMLExporter, NotebookExporter, TemplateExporter
from nbconvert.filters import DataTypeFilter, Highlight2HTML
from nbgrader.converters import BaseConverter, NbGraderException
from nbgrader.exchange import ExchangeError
from nbgrader.exchange.default import ExchangeCollect, ExchangeReleaseFeedback
from nbgrader.exchange.default.collect import groupby
from nbgrader.plugins import ExportPlugin, ExtractorPlugin, FileNameCollectorPlugin
from nbgrader.preprocessors import NbGraderPreprocessor
from nbgrader.utils import ignore_patterns
from traitlets import Bool, Dict, Enum, Integer, List, Unicode

from autograder.course.assignments import generate
from autograder.course.autograde import autograde
from autograder.course.course import Course, Store, plain_errors
from autograder.course.downloads import Downloads
from autograder.course.feedback import generate_feedback, release_feedback
from autograder.course.reports import export
from autograder.course.settings import read_settings, start_as_nbgrader_does
from autograder.course.upgrade import upgraded
from autograder.grading.files import instructors_files
from autograder.grading.maths import with_mathml
from autograder.grading.submission import cores
from autograder.lms.collect import collect
from autograder.lms.exchange import Uploads, collect_once
from autograder.lms.unzipping import unpack
from autograder.sandbox.confinement import Confinement, best_confinement
from minimr.runtime.errors import InputError


class SafeGrading(NotebookExporter):
    """Makes `nbgrader autograde` rebuild each notebook, run it confined, and mark it outside."""

    workers = Integer(0, help="Submissions graded at once; 0 is one for each core.").tag(
        config=True
    )
    sandbox = Enum(
        ["landlock", "wasm"], None, allow_none=True, help="By default, the best here."
    ).tag(config=True)
    allow_unconfined = Bool(False, help="Let students' code read and change all that you can.").tag(
        config=True
    )
    data_folders = List(Unicode(), help="Folders outside the course that code may read.").tag(
        config=True
    )
    also_accept = Dict(
        List(Unicode()), help="For an assignment, the others whose notebooks may be handed in."
    ).tag(config=True)

    @classmethod
    def take_over(cls, course: Course) -> None:
        options = cls(config=course.app.config)
        confinement = Confinement.NONE
        if options.sandbox or not options.allow_unconfined:
            confinement = Confinement(options.sandbox or best_confinement())
        settings = read_settings(course, confinement, options.data_folders, options.also_accept)
        with chdir(course.root):
            autograde(course, options.workers or cores(), settings)


class NeverExecute(NbGraderPreprocessor):
    """Stands where nbgrader would run a notebook unconfined, if its own loop is ever reached."""

    def preprocess(self, nb: Any, resources: Any) -> Any:
        raise NbGraderException("Autograde.exporter_class must be autograder.plugin.SafeGrading.")


class Release(NotebookExporter):
    """Lets `nbgrader generate_assignment` add and drop questions after grading has begun."""

    take_over = staticmethod(generate)


class Feedback(HTMLExporter):
    """Makes `nbgrader generate_feedback` name each question, and leave out the mark schemes."""

    take_over = staticmethod(generate_feedback)

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        if self.template_name == "feedback" and "template_file" not in self.config.HTMLExporter:
            ours = str(Path(__file__).parent / "course" / "templates")
            self.template_paths = [*self.template_paths, ours]
            self.template_file = "feedback.html.j2"
        highlight = Highlight2HTML(pygments_lexer="ipython3", parent=self)
        self._highlighted = cache(highlight)  # most cells are the same for the whole class

    def from_notebook_node(self, nb: Any, resources: Any = None, **options: Any) -> Any:
        """nbconvert would parse the finished page again, for tags that our template never has."""
        if self.template_file != "feedback.html.j2":
            return super().from_notebook_node(nb, resources, **options)
        self.register_filter("highlight_code", lambda source: self._highlighted(source))
        self.register_filter("with_mathml", with_mathml)
        self.register_filter("filter_data_type", DataTypeFilter(parent=self))
        return TemplateExporter.from_notebook_node(self, nb, resources, **options)


class Collect(ExchangeCollect):
    """Makes `nbgrader collect` take each upload once, and follow no link to a solution."""

    def copy_files(self) -> None:
        pattern = f"{self.coursedir.student_id or '*'}+{self.coursedir.assignment_id}+*"
        records = map(self._path_to_record, glob.glob(pattern, root_dir=self.inbound_path))
        uploads = groupby(records, lambda record: record["username"])
        with _in_one_sentence(self.log, ExchangeError("See the log.")):
            collect_once(upgraded(Course(self)), uploads, self._copy)

    def _copy(self, uploads: Uploads) -> None:
        self.src_records: Uploads = uploads
        super().copy_files()

    def do_copy(self, src: str, dest: str, log: Any = None) -> None:
        wanted = self.coursedir
        ignored = ignore_patterns(wanted.ignore, wanted.include, wanted.max_file_size, self.log)

        def left_out(folder: str, names: list[str]) -> list[str]:
            links = [name for name in names if Path(folder, name).is_symlink()]
            return names if Path(folder).is_symlink() else [*links, *ignored(folder, names)]

        shutil.copytree(src, dest, ignore=left_out)


class ReleaseFeedback(ExchangeReleaseFeedback):
    """Makes `nbgrader release_feedback` send today's marks, and hold back those in doubt."""

    def copy_files(self) -> None:
        with _in_one_sentence(self.log, ExchangeError("See the log.")):
            release_feedback(upgraded(Course(self)), Path(self.course_path), self._copy_from)

    def _copy_from(self, folder: str) -> None:
        self.src_path = folder
        super().copy_files()


class Export(ExportPlugin):
    """Makes `nbgrader export` say how each student stands, and give each question's points."""

    def export(self, gradebook: Any) -> None:
        assignments, students = list(map(str, self.assignment)), list(map(str, self.student))
        with _in_one_sentence(self.log, SystemExit(1)):
            course = upgraded(Course(self.parent))
            with course.locked(), course.gradebook() as opened:
                export(course, opened, Path(self.to or "grades.csv"), assignments, students)


class Extractor(ExtractorPlugin):
    """Opens a download, and the zips that students handed in, for nbgrader's own collector."""

    def extract(self, archive_path: str, extracted_path: str) -> None:
        with _in_one_sentence(self.log, SystemExit(1)):
            course = upgraded(Course(self.parent))
            name = course.coursedir.assignment_id
            unpack(
                instructors_files(Path(archive_path), ()), Path(extracted_path), self.log.warning
            )
            with course.gradebook() as gradebook:
                state = Downloads(course, gradebook, store := Store(gradebook)).state(name)
                store.put("collected", name, value=state)
                gradebook.db.commit()


class Collector(FileNameCollectorPlugin):
    """Makes `nbgrader zip_collect` take each person's upload from Canvas's or Moodle's download.

    With a `named_regexp` in the configuration, this is nbgrader's own collector.
    """

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        if not self.named_regexp:  # nbgrader asks about one file at a time, which is too little
            options["parent"].extract_archive_files = lambda: None
            options["parent"].process_extracted_files = self.collect_all

    def collect_all(self) -> None:
        app: Any = self.parent
        with _in_one_sentence(self.log, SystemExit(1)):
            if app.strict:
                raise InputError("--strict would lose the notebooks that students renamed.")
            collect(
                upgraded(Course(app)), app.coursedir.assignment_id, self.log.info, force=app.force
            )


@contextmanager
def _in_one_sentence(log: Any, failure: BaseException) -> Iterator[None]:
    """Log what went wrong, and raise the `failure` by which nbgrader exits without a traceback."""
    try:
        with plain_errors():
            yield
    except InputError as error:
        log.error("%s", error)
        raise failure from None
    except KeyboardInterrupt:
        log.error("Interrupted. What was finished is kept; run the same command again to go on.")
        raise SystemExit(130) from None


def _start(converter: Any) -> None:
    """Start one of nbgrader's converters, or hand it to its exporter class if that is ours."""
    take_over = getattr(converter.exporter_class, "take_over", None)
    if take_over is None:
        start_as_nbgrader_does(converter)
        return
    with _in_one_sentence(converter.log, NbGraderException("See the log.")):
        take_over(upgraded(Course(converter)))


# nbgrader has no hook that comes before its search for notebooks, and that search gives up on a
# student who handed in a PDF. It does import this module first, to find the exporter class.
BaseConverter.start = _start


def _load_jupyter_server_extension(server: Any) -> None:
    """Jupyter calls this as it starts, since `jupyter_server_config.json` names this module."""
    from autograder.marking.formgrader import take_over_the_formgrader  # which is slow to import

    take_over_the_formgrader()
