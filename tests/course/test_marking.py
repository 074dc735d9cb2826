"""The marking page, by real key presses: on the Formgrader's server, and in assistants' files."""

# ruff: noqa: F811

import re
from collections import Counter
from statistics import mean

import pytest
from playwright.sync_api import expect

from autograder.course.course import Store
from tests.browser import IN_BROWSER, PATIENCE, chromium, serving, violations, with_a_profile  # noqa: F401
from tests.course.test_decisions import cells, class_of

pytestmark = IN_BROWSER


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
