"""The marking page, by real key presses: on the Formgrader's server, and in assistants' files."""

# ruff: noqa: F811

import json
import re
from collections import Counter
from statistics import mean

import pytest
from playwright.sync_api import expect

from autograder.course.course import Store
from tests.browser import IN_BROWSER, PATIENCE, chromium, serving, violations, with_a_profile  # noqa: F401
from tests.course.courses import Course, answer, essay, graded, task

pytestmark = IN_BROWSER

RUBRIC = """### BEGIN SOLUTION
It is $x^2$.

- {} points: Names the ant.
- 1 point: {}
### END SOLUTION"""
TEST = (
    "assert one() == 1\n### BEGIN HIDDEN TESTS\nassert one() != 'top secret'\n### END HIDDEN TESTS"
)
ANIMALS = ["an ant", "a bee", "an ant and a bee", "a cow"]


def cells(ant=2, bee="Names the bee."):
    why = essay("why")
    why.source = RUBRIC.format(ant, bee)
    return [answer("one", "def one():\n    return 1"), graded("test", TEST, 3), why]


def class_of(size, folder, in_doubt=()):
    course = Course.ordinary(folder, cells())
    course.press("generate_assignment")
    for n in range(size):
        work = course.notebook().write("why", f"Essay {n} has {ANIMALS[n % 4]}.")
        course.submit(f"pupil{n}", work.write("one", "import polars") if n in in_doubt else work)
    return course


class Marker:
    def __init__(self, context, name):
        context.set_default_timeout(PATIENCE)
        self.context, self.page, self.name, self.errors = context, context.new_page(), name, []
        self.page.on("pageerror", lambda error: self.errors.append(error))
        self.page.on("dialog", lambda dialog: dialog.accept())
        self.chose = {}  # by the essay's number: whether the ant and the bee were ticked

    @classmethod
    def on_the_server(cls, browser, server, name, **options):
        marker = cls(
            browser.new_context(**{"viewport": {"width": 1280, "height": 720}} | options), name
        )
        marker.page.goto(f"{server.url}login?token={server.token}&next=/formgrader/gradebook")
        marker.page.get_by_role("link", name="hw", exact=True).click()
        expect(marker.page.get_by_label("Your name")).to_be_focused()
        marker.page.keyboard.type(f"{name}\n")
        return marker

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def text(self, part="#work"):
        return self.page.locator(part).inner_text()

    def mark(self, most=999):
        """Mark what comes, by what it says. Doubts are kept together."""
        for _ in range(most):
            if "Nothing waits" in (text := self.text()):
                return
            if "In doubt" in text:
                self.press("l", "Enter")
                continue
            shown = re.search(r"Essay (\d+) has (.*)\.", text)
            assert shown, text
            number, said = shown.groups()
            self.chose[int(number)] = "ant" in said, "bee" in said
            self.press("0", *["1"] * ("ant" in said), *["2"] * ("bee" in said), "Enter")

    def go_to(self, question, words):
        self.page.get_by_label("Question").select_option(question)
        self.press("Escape")
        while words not in self.text():
            self.press("ArrowRight")

    def wait_until_saved(self):
        expect(self.page.get_by_role("status")).to_have_text("All saved.")

    def send_back(self, path):
        with self.page.expect_download() as download:
            self.page.get_by_role("button", name="send back").click()
        download.value.save_as(path)
        return path


def test_four_markers_through_a_resubmission_a_new_rubric_and_a_dropped_connection(
    tmp_path, chromium
):
    course = class_of(180, tmp_path / "course", in_doubt=range(0, 180, 20))
    with course.gradebook() as book:
        book.add_student("pupil1", first_name="Grace", last_name="O'Hopper", email="gh@x.org")
    course.submit(
        "pupil1", course.notebook().write("why", "Essay 1 has a bee.\n\nGrace O'Hopper, gh@x.org")
    )
    course.nbgrader("autograde")
    assert course.command("share", "hw", "Ann", "Bo", "Cy", "Di").count("Wrote") == 4
    pages = "".join(path.read_text() for path in course.root.glob("marking/*.html"))
    assert not re.search(r"pupil|Hopper|gh@x|top secret|BEGIN SOL", pages)
    assert (course.root / "private-seed.txt").read_text() not in pages

    def with_a_file(name):
        marker = Marker(with_a_profile(chromium, tmp_path / name, offline=True), name)
        marker.page.goto((course.root / f"marking/hw-{name}.html").as_uri())
        return marker

    first_sitting = with_a_file("Cy")
    first_sitting.mark(10)
    first_sitting.context.close()
    cy, di = with_a_file("Cy"), with_a_file("Di")
    for each in (cy, di):
        each.mark()
    assert not first_sitting.chose.keys() & cy.chose.keys()
    cy.chose |= first_sitting.chose

    with serving(course.root) as server:
        ann, bo = (Marker.on_the_server(chromium, server, name) for name in ("Ann", "Bo"))
        for each in (ann, bo):
            each.mark(15)
            each.wait_until_saved()
        bo.context.set_offline(True)
        bo.mark(10)
        expect(bo.page.get_by_role("status")).to_contain_text("10 not saved yet")

        course.write_source(cells(ant=3.5))
        changed = [min(n for n in each.chose if n % 20) for each in (ann, cy)]  # not in doubt
        del ann.chose[changed[0]], cy.chose[changed[1]]
        for n in changed:
            course.submit(f"pupil{n}", course.notebook().write("why", f"Essay {n} has now an ant."))
        course.nbgrader("autograde")
        files = [each.send_back(tmp_path / f"{each.name}.json") for each in (cy, di)]
        assert course.command("take", *files).count("offered again") == 1
        assert course.command("take", *files).count("known already") == 2
        for n in changed:
            assert course.quick_grades()[f"pupil{n}"]["status"] == "review"

        bo.context.set_offline(False)
        bo.wait_until_saved()
        bo.mark()
        bo.wait_until_saved()
        ann.page.reload()
        ann.mark()
        ann.wait_until_saved()
        assert [each.errors for each in (ann, bo, cy, di)] == [[]] * 4
    for each in (ann, bo, cy, di):
        each.context.close()

    chose = {n: (m.name, ticks) for m in (cy, di, bo, ann) for n, ticks in m.chose.items()}
    points = {n: 3.5 * ant + bee for n, (_, (ant, bee)) in chose.items()}
    rows = course.quick_grades()
    assert {who: (float(row["why"]), row["to_do"]) for who, row in rows.items()} == {
        f"pupil{n}": (points[n], "") for n in range(180)
    }
    assert points[changed[0]] == points[changed[1]] == 3.5
    course.command("report")
    report = (course.root / "report.html").read_text()
    for name, count in Counter(name for name, _ in chose.values()).items():
        own = round(mean(points[n] for n in chose if chose[n][0] == name), 2)
        assert f"<td>why</td><td>{name}</td><td>{count}</td><td>{own:g}</td>" in report
    n = max(n for n in di.chose if n % 4 == 0)
    course.press("generate_feedback", f"pupil{n}")
    page = course.output("feedback", f"pupil{n}", ".html").read_text()
    assert ("+3.5</strong> Names the ant." in page, "Names the bee" in page) == (True, False)


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    course = class_of(8, tmp_path_factory.mktemp("small"), in_doubt=[5])
    scripted = r"<img src=x onerror=alert(1)> $\href{javascript:alert(2)}{\text{<b>}} + \frac12$"
    course.submit(
        "pupil6", course.notebook().write("why", f"Essay 6 has {scripted}.").add("mine = 6")
    )
    course.submit("pupil7", b"<script>alert(3)</script>", "why.html")
    course.press("autograde", "*")
    with serving(course.root) as course.server:
        yield course


def test_a_typed_mark_is_read_as_it_is_meant_or_refused(small, chromium):
    ann = Marker.on_the_server(chromium, small.server, "Ann")
    ann.go_to("why", "Essay 0")
    for typed, refusal in (
        ("45", "more than 5"),
        ("3/5", "not a number"),
        ("-1", "not a"),
        ("", "Tick"),
    ):
        ann.page.locator("#mark").fill(typed)
        ann.press("Enter")
        expect(ann.page.get_by_role("alert")).to_contain_text(refusal)
    ann.page.keyboard.type("2,5")
    ann.page.locator("#mark").hover()
    ann.page.mouse.wheel(0, 300)
    ann.press("c")
    ann.page.keyboard.type("Too short.\n")
    ann.go_to("why", "Essay 1")
    ann.press("2", "ArrowRight")
    expect(ann.page.get_by_role("status")).to_contain_text("1 changed, and not saved")
    ann.press("ArrowLeft", "r", "ArrowDown", "Enter")
    ann.wait_until_saved()
    with small.gradebook() as book:
        for who, mark in (("pupil0", 2.5), ("pupil1", 1)):
            where = "why", "hw", "hw", who
            assert (book.find_grade(*where).score, book.find_comment(*where).comment) == (
                mark,
                "Too short.",
            )
    ann.context.close()


def test_the_second_of_two_markers_is_told_and_replaces_nothing_unseen(small, chromium):
    ann, bo = (Marker.on_the_server(chromium, small.server, name) for name in ("Ann", "Bo"))
    for each in (ann, bo):
        each.go_to("why", "Essay 2")
    bo.press("2")
    ann.press("1", "Enter")
    expect(bo.page.get_by_role("alert")).to_have_text("Ann has just marked this.")
    bo.press("Enter")
    expect(bo.page.get_by_role("status")).to_contain_text("1 not saved, and offered again")
    row = small.quick_grades()["pupil2"]
    assert (row["why"], row["to_do"]) == ("2.0", "look at why again")
    bo.go_to("why", "Essay 2")
    assert "Ann gave 2" in bo.text() and "someone else had decided meanwhile" in bo.text()
    assert violations(bo.page) == []
    expect(bo.page.locator("#mark")).to_have_value("2")
    bo.press("o", "Enter")
    bo.wait_until_saved()
    row = small.quick_grades()["pupil2"]
    assert (row["why"], row["to_do"]) == ("1.0", "")
    with small.gradebook() as book:
        first, offered, last = Store(book).get(
            "trail", book.find_grade("why", "hw", "hw", "pupil2").id
        )
    assert (first["who"], offered["who"], last["who"], last["replaced"][0]) == (
        "Ann",
        "Bo",
        "Bo",
        2,
    )
    for each in (ann, bo):
        each.context.close()


def test_an_automatic_mark_is_changed_only_with_a_reason_which_everyone_sees(small, chromium):
    ann = Marker.on_the_server(chromium, small.server, "Ann")
    ann.go_to("test", "No module named 'polars'")
    ann.press("3", "Enter")
    expect(ann.page.get_by_role("alert")).to_contain_text("Give a reason")
    ann.page.keyboard.type("Right, with $p$.\n")
    ann.wait_until_saved()
    notes = small.quick_grades()["pupil5"]["notes"]
    assert re.search(r"test was changed from 0 to 3 by Ann on 20.* UTC \(Right, with", notes)
    small.press("generate_feedback", "pupil5")
    page = small.output("feedback", "pupil5", ".html").read_text()
    assert ("changed this mark from 0 to 3" in page, "<mi>p</mi>" in page) == (True, True)
    assert "<script" not in page
    ann.page.set_viewport_size({"width": 360, "height": 640})
    ann.page.goto(small.output("feedback", "pupil5", ".html").as_uri())
    assert ann.page.evaluate("document.documentElement.scrollWidth") == 360
    ann.context.close()


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_students_text_stays_text_names_are_hidden_and_axe_finds_nothing(small, chromium, theme):
    ann = Marker.on_the_server(chromium, small.server, "Ann", color_scheme=theme)
    ann.go_to("why", "Essay 6")
    assert "<img src=x" in ann.text() and "pupil" not in ann.text("body")
    assert [ann.page.locator(f"#cells {x}").count() for x in ("mfrac", ":is(img, b, [href])")] == [
        1,
        0,
    ]
    assert ann.page.evaluate("[work, decision].every((e) => e.scrollHeight <= e.clientHeight)")
    for key, words in (("a", "mine = 6"), ("w", "def one"), ("n", "pupil6")):
        ann.press(key)
        assert (words in ann.text(), violations(ann.page)) == (True, [])
    ann.go_to("why", "Essay 7")
    address = ann.page.get_by_role("link", name="why.html").evaluate("link => link.href")
    reply = ann.context.request.get(address)
    assert (reply.text()[:8], reply.headers["content-type"][:10]) == ("<script>", "text/plain")
    ann.page.set_viewport_size({"width": 320, "height": 640})
    assert ann.page.evaluate("document.documentElement.scrollWidth") == 320
    ann.context.close()


def test_nobody_who_has_not_logged_in_reads_or_saves(small, chromium):
    context, address = chromium.new_context(), f"{small.server.url}formgrader/gradebook/hw"
    assert "Essay" not in context.request.get(f"{address}?data=1").text()
    assert context.request.post(address, data={"decisions": [], "since": 0}).status == 403
    context.close()


def data_in_the_file(course):
    text = (course.root / "marking/hw-Ann.html").read_text()
    return json.loads(re.search(r'id="data">(.*?)</script>', text)[1])


def sent_back(course, **changes):
    """What the page in Ann's file saves, once she has ticked the bee in her first answer."""
    data = data_in_the_file(course)
    shown = {key: data["answers"][0][key] for key in ("id", "basis", "version")}
    own = {"who": "Ann", "source": "Ann's", "at": 1e12, "mark": 1, "extra": None, "comment": ""}
    own["items"] = ["Names the ant.", "Names the bee."]
    decision = shown | own | {"ticks": {"Names the bee.": 1}} | changes
    return json.dumps({"format": 1, "book": data["book"], "decisions": [decision]})


def test_a_bad_file_is_refused_in_a_sentence_and_nothing_is_taken(tmp_path):
    course, other = (class_of(1, tmp_path / name) for name in ("ours", "other"))
    for each in (course, other):
        each.standing()
        each.command("share", "hw", "Ann")
    (good := tmp_path / "good.json").write_text(sent_back(course))
    wrong = [{"mark": 6}, {"mark": "1"}, {"mark": None}, {"mark": float("nan")}, {"ticks": []}]
    texts = [sent_back(other), sent_back(course)[:-9], "[]", "", "<!doctype html>"]
    for text in texts + [sent_back(course, **changes) for changes in wrong]:
        (tmp_path / "bad.json").write_text(text)
        said = course.command("take", good, tmp_path / "bad.json", ok=False)
        assert ("bad.json" in said, "\n" in said) == (True, False)
    assert course.standing() == {"pupil0": "graded"}
    assert "cannot name a file" in course.command("share", "hw", "../Ann", ok=False)


@pytest.mark.parametrize(
    ("mark", "scores"), [(2, [7, "review", 3, 5]), (2.5, ["review", "review", "review", 5.5])]
)
def test_a_sum_follows_its_items_points_and_all_else_is_asked_again(tmp_path, mark, scores):
    def after(**rubric):
        course.write_source(cells(**rubric))
        row = course.quick_grades()["pupil0"]
        return row["status"] if row["to_do"] else float(row["score"])

    course = class_of(1, tmp_path)
    course.standing()
    course.command("share", "hw", "Ann")
    (tmp_path / "a.json").write_text(sent_back(course, mark=mark, ticks={"Names the ant.": 2}))
    course.command("take", "a.json")
    assert [after(ant=points) for points in (4, 6, -0.25, 2)] == scores
    assert after(bee="Names the bee.\n  Or the wasp.") == "review"
    assert "Or the wasp.” is new in the rubric" in course.quick_grades()["pupil0"]["notes"]
    source = course.source / "hw.ipynb"
    source.write_text(source.read_text().replace("the ant", "the fly"))
    assert "has changed in the rubric" in course.quick_grades()["pupil0"]["notes"]


def test_a_decision_about_earlier_work_does_not_block_one_about_todays(tmp_path):
    course = class_of(1, tmp_path)
    for at, essay_text in enumerate(["A bee.", "Another bee."]):
        course.submit("pupil0", course.notebook().write("why", essay_text))
        course.standing()
        course.command("share", "hw", "Ann")
        (tmp_path / f"{at}.json").write_text(sent_back(course, at=1e12 + at))
    course.command("take", "0.json", "1.json")
    assert course.standing() == {"pupil0": 4}


def test_a_kept_mark_returns_with_the_upload_for_which_it_was_kept(tmp_path):
    course = class_of(1, tmp_path, in_doubt=[0])
    course.standing()
    course.mark("pupil0", "why", 1)
    course.command("share", "hw", "Ann")
    (tmp_path / "a.json").write_text(sent_back(course, mark=None, ticks={}))
    course.command("take", "a.json")
    extra = course.submit("pupil0", b"%PDF", "more.pdf")
    assert course.standing() == {"pupil0": "review"}
    extra.unlink()
    assert course.standing() == {"pupil0": 1}


def test_the_report_lists_like_essays_and_solution_markers_and_changes_no_mark(tmp_path):
    scheme = "Plot.\n=== BEGIN MARK SCHEME ===\n- 3 points: Axes.\n=== END MARK SCHEME ==="
    course = Course.ordinary(tmp_path, [*cells(), task("plot", scheme)])
    course.press("generate_assignment")
    essays = {"ada": "it is X^2", "bob": "So, it is!", "cy": "so it is", "di": "Mine."}
    for who, text in (essays | {"ed": cells()[2].source}).items():
        course.submit(who, course.notebook().write("why", text))
    assert set(course.standing().values()) == {"graded"}
    course.command("report")
    page = (tmp_path / "report.html").read_text()
    assert "<td>the model answer</td><td>ada, ed</td>" in page
    assert "<td>each other</td><td>bob, cy</td>" in page and "model answers: ed." in page
    course.command("share", "hw", "Ann")
    assert '["Axes.", 3.0' in (tmp_path / "marking/hw-Ann.html").read_text()


def test_each_question_is_shown_with_the_cells_that_answer_it(tmp_path):
    first, test, why = cells()
    again, plot = graded("again", "assert one()"), answer("plot", "drawn = 1")
    course = Course.ordinary(tmp_path, [first, test, again, task("task", "Draw."), plot, why])
    course.press("generate_assignment")
    course.submit("ada", course.notebook().write("one", "import polars"))
    course.standing()
    course.command("share", "hw", "Ann")
    data = data_in_the_file(course)
    html = {a["question"]: str([data["cells"][key] for key in a["cells"]]) for a in data["answers"]}
    assert {name for name in html if "import polars" in html[name]} == {"test", "again"}
    assert {name for name in html if "drawn" in html[name]} == {"task"}
