from xml.etree import ElementTree

import pytest
from playwright.sync_api import expect
from pytest import approx

from minimr.views import PRESETS, write_demo
from tests.browser import IN_BROWSER, chromium, watched_page  # noqa: F401
from tests.views.pages import AWKWARD, colliding_labels, networkx_ranks, ranks_on

pytestmark = IN_BROWSER
WEB = {AWKWARD[0]: AWKWARD[1:], AWKWARD[1]: [AWKWARD[3]], AWKWARD[2]: [], AWKWARD[3]: AWKWARD[:1]}


@pytest.fixture(scope="module")
def awkward_file(tmp_path_factory):
    write_demo(path := tmp_path_factory.mktemp("lecture") / "flow.html", WEB, from_start=False)
    return path


@pytest.fixture
def offline(chromium):  # noqa: F811
    """Opens a file with no network. The test fails on any error, or any request for more."""
    page, errors = watched_page(chromium, offline=True)

    def opened(path):
        page.on("request", lambda request: request.url == path.as_uri() or errors.append(request))
        page.goto(path.as_uri())
        expect(page.locator("[data-view]")).to_have_attribute("data-damping", "0.85")
        return page

    yield opened
    page.close()
    assert errors == []


def test_the_slider_gives_the_ranks_of_networkx_and_names_stay_text(offline, awkward_file):
    page = offline(awkward_file)
    for damping in (0.85, 0.37, 0, 1):
        page.locator('input[type="range"][aria-label="Damping"]').fill(str(damping))
        assert ranks_on(page) == approx(networkx_ranks(WEB, damping), abs=6e-4)
    expect(page.locator("img")).to_have_count(0)
    for name in ("</script>", "$x$", "百度"):
        expect(page.locator(".mr-standing").get_by_text(name, exact=True)).to_be_visible()


def test_play_starts_over_and_sends_rank_along_the_links(offline, awkward_file):
    page = offline(awkward_file)
    page.clock.install(time=0)
    page.clock.pause_at(3_600_000)
    page.get_by_role("button", name="Play").click()
    assert ranks_on(page) == dict.fromkeys(WEB, 0.25)
    page.clock.run_for(1_500)
    expect(page.locator(".mr-drop")).to_have_count(5)
    page.get_by_role("button", name="Pause").click()
    page.clock.run_for(5_000)
    expect(page.locator("[data-view]")).to_have_attribute("data-iteration", "1")


def test_nothing_travels_when_the_system_asks_for_less_motion(offline, awkward_file):
    page = offline(awkward_file)
    page.emulate_media(reduced_motion="reduce")
    page.get_by_label("Iteration", exact=True).fill("0")
    page.get_by_label("Step forward").click()
    assert page.locator(".mr-drop").count() == 0


def test_a_saved_frame_is_an_svg_with_its_own_colours(offline, awkward_file):
    page = offline(awkward_file)
    page.get_by_label("Iteration", exact=True).fill("0")
    with page.expect_download() as download:
        page.get_by_role("button", name="Save SVG").click()
    picture = ElementTree.parse(download.value.path()).getroot()
    words = [text.text for text in picture.findall(".//{*}text")]
    assert {"PageRank at damping 0.85, iteration 0", "</script>", "0.250"} <= set(words)
    assert picture.find("{*}rect").get("fill") == "#ffffff"


def test_with_no_graph_it_holds_every_preset_with_no_label_on_another(offline, tmp_path):
    write_demo(tmp_path / "presets.html")
    page = offline(tmp_path / "presets.html")
    page.emulate_media(reduced_motion="reduce")
    for name, web in PRESETS.items():
        page.get_by_label("Graph", exact=True).select_option(name)
        page.get_by_label("Iteration", exact=True).press("End")
        assert ranks_on(page) == approx(networkx_ranks(web, 0.85), abs=6e-4)
        for iteration in "0127":
            page.get_by_label("Iteration", exact=True).fill(iteration)
            assert colliding_labels(page) == []
