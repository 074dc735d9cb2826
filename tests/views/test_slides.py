"""Each view as a page on a projector, and as a picture in another program."""

import subprocess

import networkx as nx
import numpy as np
import pytest
from PIL import Image, ImageFilter
from playwright.sync_api import expect

from minimr import Crash
from minimr.algorithms import pagerank, shortest_paths
from minimr.views import PRESETS, compare_traffic, write_demo
from tests.browser import IN_BROWSER, chromium, watched_page  # noqa: F401
from tests.views.pages import colliding_labels, departments

pytestmark = IN_BROWSER
ROADS = {"s": {"a": 5, "b": 1}, "b": {"a": 2, "c": 7}, "a": {"c": 1}}
SUBJECTS = {
    "ranks": lambda: "link farm",
    "long names": departments,
    "steps": lambda: pagerank(PRESETS["four pages"], iterations=3, crash=Crash("map", 0)),
    "supersteps": lambda: shortest_paths(ROADS, "s"),
    "traffic": lambda: compare_traffic("eleven pages"),
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("slides")
    for name, subject in SUBJECTS.items():
        write_demo(folder / f"{name}.html", subject(), from_start=False)
    return folder


@pytest.fixture
def projected(chromium, folder):  # noqa: F811
    page, errors = watched_page(chromium, offline=True, reduced_motion="reduce")

    def opened(name, theme="light", width=1280, height=720):
        page.emulate_media(color_scheme=theme)
        page.set_viewport_size({"width": width, "height": height})
        page.goto((folder / f"{name}.html").as_uri())
        expect(page.locator(".mr-stage text").first).to_be_visible()
        page.evaluate(
            "() => new Promise(done => setTimeout(() => requestAnimationFrame(done), 60))"
        )
        return page

    yield opened
    page.close()
    assert errors == []


def saved(page, button, path):
    with page.expect_download() as download:
        page.get_by_role("button", name=button).click()
    download.value.save_as(path)
    return path


def share_that_differs(one, other):
    """Of the pixels, once both are blurred enough to forgive how letters are smoothed."""
    pictures = [each.convert("RGB").resize(one.size) for each in (one, other)]
    a, b = (np.asarray(each.filter(ImageFilter.GaussianBlur(3)), float) for each in pictures)
    return (abs(a - b).max(axis=2) > 40).mean()


@pytest.mark.parametrize("theme", ["light", "dark"])
@pytest.mark.parametrize("name", SUBJECTS)
def test_a_saved_picture_looks_as_it_did_in_the_browser(projected, tmp_path, name, theme):
    page = projected(name, theme)
    svg, png = saved(page, "Save SVG", tmp_path / "a.svg"), saved(page, "PNG", tmp_path / "a.png")
    subprocess.run(["rsvg-convert", "-w", "2400", svg, "-o", tmp_path / "b.png"], check=True)
    drawn = Image.open(tmp_path / "b.png")
    assert Image.open(png).size[0] == 2400
    assert share_that_differs(Image.open(png).reduce(2), drawn) < 0.001

    clip, width = page.locator(".mr-stage").evaluate(
        """stage => {
            const { a, e, f } = stage.getScreenCTM(), { width, height } = stage.viewBox.baseVal;
            return [{ x: e, y: f, width: a * width, height: a * height }, width];
        }"""
    )
    page.mouse.move(0, 0)
    page.screenshot(path=tmp_path / "screen.png", clip=clip)
    unit = 2400 / (width + 32)  # the file has a margin, and a heading above
    inside = drawn.crop((16 * unit, 52 * unit, 2400 - 16 * unit, drawn.height - 16 * unit))
    assert share_that_differs(Image.open(tmp_path / "screen.png"), inside) < 0.002


@pytest.mark.parametrize(("width", "height"), [(1024, 768), (1920, 1080)])
@pytest.mark.parametrize("name", SUBJECTS)
def test_a_page_fills_a_dark_projector(projected, tmp_path, name, width, height):
    page = projected(name, "dark", width, height)
    page.screenshot(path=tmp_path / "screen.png")
    pixels = np.asarray(Image.open(tmp_path / "screen.png").convert("L"))
    assert max(edge.max() for edge in (*pixels[[0, -1]], *pixels.T[[0, -1]])) < 30
    rows, columns = np.nonzero(pixels > 60)
    assert np.ptp(columns) > 0.9 * width and np.ptp(rows) > 0.75 * height
    assert page.evaluate("document.documentElement.scrollHeight <= innerHeight")
    assert page.get_by_role("button", name="Save SVG").bounding_box()["height"] > height / 23
    assert colliding_labels(page) == []


@pytest.mark.parametrize(
    ("name", "state", "seen"),
    [
        ("ranks", "iteration", ["0", "1", "0"]),
        ("steps", "phase", ["input", "mapped", "input"]),
        ("supersteps", "superstep", ["1", "2", "1"]),
    ],
)
def test_a_clicker_steps_with_nothing_in_focus(projected, name, state, seen):
    page = projected(name)
    for key, expected in zip(["PageDown", "ArrowRight", "PageUp"], seen, strict=True):
        page.keyboard.press(key)
        expect(page.locator(".mr")).to_have_attribute(f"data-{state}", expected)


def test_the_page_asks_for_no_edit_and_a_clicker_leaves_the_damping_alone(projected):
    page = projected("ranks")
    assert "Cut a link" not in page.locator(".mr").inner_text()
    page.get_by_label("Damping", exact=True).press("PageDown")
    expect(page.locator(".mr")).to_have_attribute("data-iteration", "0")
    expect(page.locator(".mr")).to_have_attribute("data-damping", "0.85")


def test_each_leader_has_its_whole_name_and_the_same_number_as_its_circle(projected):
    page, ranks = projected("long names"), nx.pagerank(nx.DiGraph(departments()), weight=None)
    for place, name in enumerate(sorted(ranks, key=ranks.get, reverse=True)[:10], 1):
        number, *lines, _ = (
            page.locator(".mr-standing").nth(place - 1).locator("text").all_text_contents()
        )
        assert (number, "".join(lines)) == (str(place), name)
        expect(page.locator(f'.mr-badge[data-of="{name}"]')).to_have_text(str(place))
