"""The views in a real JupyterLab. One notebook is run once, and each test has cells of its own."""

import io
import json
from pathlib import Path

import networkx as nx
import pytest
from PIL import Image
from playwright.sync_api import expect
from pytest import approx

from minimr.views import PRESETS
from tests.browser import IN_BROWSER, Lab, chromium, lab, shared_server, violations  # noqa: F401
from tests.views.pages import AWKWARD, colliding_labels, networkx_ranks, ranks_on

pytestmark = IN_BROWSER
ROADS = {"s": {"a": 5, "b": 1}, "b": {"a": 2, "c": 7}, "a": {"c": 1}}
SETUP = f"""
import math
import networkx as nx
from minimr import Crash, Job, Pregel
from minimr.algorithms import pagerank, ranking
from minimr.views import PRESETS, compare_traffic, rank_flow

ROADS, AWKWARD, NOVEL = {ROADS}, {AWKWARD}, nx.les_miserables_graph()
LINES = list(enumerate(["the cat sat", "a dog sat", "the end"]))

def split_words(_, line):
    return [(word, 1) for word in line.split()]

def add_up(word, counts):
    yield word, sum(counts)

class Counting:
    def __init__(self):
        self.counts = dict()

    def __call__(self, _, line):
        for word in line.split():
            self.counts[word] = self.counts.get(word, 0) + 1

    def cleanup(self):
        yield from self.counts.items()

def fragile(page, values, *, damping, base):
    if damping == 0.86:
        raise KeyError("<b>oops</b>")
    return ranking.reducer(page, values, damping=damping, base=math.nan if damping > 0.86 else base)

def nearest(vertex, messages):
    best = min([0 if vertex.id == "s" else math.inf, *messages])
    if best < vertex.value:
        vertex.value = best
        for target, weight in vertex.edges.items():
            vertex.send(target, best + weight)
    vertex.vote_to_halt()

def rewire(vertex, messages):
    vertex.aggregate("edges", len(vertex.edges))
    if (vertex.id, vertex.superstep) == ("a", 1):
        vertex.edges.pop("b")
        vertex.edges["c"] = 1
    vertex.value = vertex.superstep
"""
CHECKS = """
from autograder import Case, PregelQuestion, assess, inputs
from minimr.exercises import check_value
from minimr.views import draw

graphs = {"any": lambda rng, size: Case(inputs.graph(rng, size))}
question = PregelQuestion("Ones", "All end with `1`.", lambda g: dict.fromkeys(g, 1), graphs)
assess(question, lambda vertex, messages: vertex.vote_to_halt())
"""
CELLS = {
    "slider": "rank_flow()",
    "edit": "rank_flow('four pages')",
    "keyboard": "rank_flow('dead end')",
    "swinging": "rank_flow({'a': ['b'], 'b': ['a'], 'c': ['a']}, damping=1)",
    "many lost": "Job(split_words, add_up).run([(0, 'a b c d e')], crash=Crash('map', 0))",
    "selection": "pagerank(PRESETS['four pages'], iterations=2).run",
    "menus": "rank_flow()",
    "fragile": "rank_flow('four pages', reducer=fragile)",
    "words": "Job(split_words, add_up, add_up).run(LINES)",
    "cleanup": "Job(Counting, add_up).run(LINES)",
    "retry": "Job(split_words, add_up).run(LINES, crash=Crash('map', 0))",
    "iterations": "pagerank(PRESETS['four pages'], iterations=40).run",
    "long columns": "pagerank(NOVEL, iterations=1).run",
    "paths": "Pregel(nearest).run(ROADS, math.inf)",
    "rollback": "Pregel(nearest).run(ROADS, math.inf, checkpoint_every=2, "
    "crash=Crash('worker', 0, superstep=3))",
    "rewire": "Pregel(rewire, None, {'edges': sum}).run({'a': ['b'], 'c': []}, max_steps=200)",
    "cut at once": "Pregel(lambda v, _: v.edges.clear()).run({'a': ['b']}, max_steps=2)",
    "long values": "Job(lambda k, v: [(k, v), (k, 1)], lambda k, _: [(k, 0)])"
    ".run([('baidu', ('links', ['google', 'sina', 'nefu']))])",
    "close ranks": "rank_flow('four pages')",
    "traffic": "compare_traffic('eleven pages')",
    "awkward steps": "Job(lambda k, v: [(k, v)]).run(zip(AWKWARD, AWKWARD))",
    "awkward vertices": "Pregel(lambda v, _: v.vote_to_halt()).run({'$x$': AWKWARD}, AWKWARD[1])",
    "novel ranks": "rank_flow(NOVEL)",
    "novel supersteps": "pagerank(NOVEL, iterations=2, engine='pregel').run",
    "no trace": "Job(split_words, add_up).run(LINES, trace=False)",
    "no input": "Job(split_words, add_up).run([])",
    "no iterations": "Job(split_words, add_up).iterate(LINES, 0)",
    "no vertices": "Pregel(nearest).run({})",
    "no pregel trace": "Pregel(nearest).run(ROADS, math.inf, trace=False)",
    "no pages": "rank_flow({})",
}


@pytest.fixture(scope="module")
def notebook(chromium):  # noqa: F811
    opener = Lab(chromium, shared_server())
    yield opener.run([SETUP, *CELLS.values()], reduced_motion="reduce")
    opener.close()


@pytest.fixture
def cell(notebook):
    """Gives a cell's output by its name. The test fails on any console or widget error."""

    def output(name):
        area = notebook.output(1 + list(CELLS).index(name))
        expect(area.locator(".mr")).to_be_visible()
        return area

    yield output
    assert notebook.problems() == []


def reaches(output, **state):
    for name, value in state.items():
        expect(output.locator(".mr")).to_have_attribute(f"data-{name}", str(value))


def lit(output, stage):
    rows = output.locator(f".lit[data-stage={stage}]")
    return rows.evaluate_all("rows => rows.map(row => row.dataset.value)")


def test_the_slider_shows_the_ranks_of_networkx(cell):
    output, web = cell("slider"), PRESETS["eleven pages"]
    assert ranks_on(output) == approx(networkx_ranks(web, 0.85), abs=6e-4)
    for _ in range(5):
        output.get_by_label("Damping", exact=True).press("ArrowLeft")
    reaches(output, damping=0.8)
    assert ranks_on(output) == approx(networkx_ranks(web, 0.8), abs=6e-4)
    output.get_by_label("Iteration", exact=True).press("Home")
    output.get_by_label("Iteration", exact=True).press("ArrowRight")
    reaches(output, iteration=1)
    expect(output.locator("[data-ledger=stuck]")).to_have_text(f"+ {0.8 / 11:.3f}")
    output.get_by_label("Damping", exact=True).press("ArrowLeft")
    reaches(output, damping=0.79, iteration=1)
    expect(output.locator("[data-ledger=teleported]")).to_have_text("+ 0.210")


def test_clicking_adds_and_removes_links_and_no_page_moves(cell):
    output, web = cell("edit"), PRESETS["four pages"]
    pages = output.locator(".mr-page")
    places = [page.get_attribute("transform") for page in pages.all()]
    output.get_by_role("button", name="Edit links").click()
    output.get_by_role("button", name="google", exact=True).click()
    output.get_by_role("button", name="nefu", exact=True).click()
    expect(output.locator(".mr-link")).to_have_count(8)
    output.get_by_role("button", name="google", exact=True).click()
    output.get_by_role("button", name="nefu", exact=True).click()
    expect(output.locator(".mr-caption")).to_contain_text("google already links to nefu")
    output.locator("[data-from=nefu][data-to=sina] .mr-head").click()
    expect(output.locator(".mr-link")).to_have_count(7)
    edited = web | {"google": ["baidu", "nefu"], "nefu": ["google"]}
    assert ranks_on(output) == approx(networkx_ranks(edited, 0.85), abs=6e-4)
    assert [page.get_attribute("transform") for page in pages.all()] == places
    output.get_by_role("button", name="Undo edits").click()
    expect(output.locator("[data-from=nefu][data-to=sina]")).to_have_count(1)


def test_editing_links_does_not_hide_that_the_ranks_never_settle(cell):
    output = cell("swinging")
    output.get_by_role("button", name="Edit links").click()
    expect(output.locator(".mr-caption")).to_contain_text("Still not settled")


def test_a_crashed_attempt_says_how_many_more_pairs_it_lost(cell):
    expect(cell("many lost").locator("[data-crashed]")).to_contain_text("2 more")


def test_a_selection_follows_a_page_to_the_next_iteration_but_not_a_share(cell):
    output = cell("selection")
    output.locator("[data-stage=output][data-key=sina]").click()
    output.get_by_label("Next iteration").click()
    expect(output.locator(".chosen")).to_have_attribute("data-key", "sina")
    output.locator("[data-stage=mapped][data-key=google]").last.click()
    output.get_by_label("Previous iteration").click()
    expect(output.locator(".chosen")).to_have_count(0)


def test_the_menus_show_a_dead_end_leaking(cell):
    output = cell("menus")
    output.get_by_label("Graph", exact=True).select_option("dead end")
    output.get_by_label("Variant", exact=True).select_option("leaky")
    reaches(output, variant="leaky")
    output.get_by_label("Iteration", exact=True).fill("1")
    expect(output.locator("[data-ledger=lost]")).to_have_attribute("data-value", "0.2125")


def test_an_exception_and_a_nan_show_in_the_view_which_then_works_again(cell):
    output = cell("fragile")
    slider, alert = output.get_by_label("Damping", exact=True), output.locator(".mr-error")
    slider.press("ArrowRight")
    expect(alert).to_contain_text("KeyError: '<b>oops</b>'")
    slider.press("ArrowRight")
    expect(alert).to_contain_text("A rank of nan")
    for _ in range(3):
        slider.press("ArrowLeft")
    reaches(output, damping=0.84)
    expect(alert).to_be_hidden()
    assert ranks_on(output) == approx(networkx_ranks(PRESETS["four pages"], 0.84), abs=6e-4)


def test_selecting_a_result_lights_what_made_it_by_mouse_or_keyboard(cell):
    output = cell("words")
    result = output.locator("[data-stage=output][data-key=the]")
    result.click()
    assert lit(output, "input") == ["the cat sat", "the end"]
    assert lit(output, "mapped") == ["1", "1"]
    output.page.keyboard.press("Escape")
    assert lit(output, "input") == []
    output.locator("[data-stage=input]").first.focus()
    output.page.keyboard.press("ArrowDown")
    output.page.keyboard.press("Enter")
    expect(output.locator(".mr-caption")).to_contain_text("a dog sat made the mapper emit 3 pairs")
    output.get_by_label("Step back").click()
    expect(result).to_be_hidden()


def test_a_crashed_attempt_is_shown_with_its_retry_and_is_not_counted(cell):
    output = cell("retry")
    expect(output.locator("[data-crashed] .mr-void")).to_have_text(["the 1", "cat 1", "sat 1"])
    expect(output.get_by_text("map task 0, attempt 2")).to_be_visible()
    expect(output.locator("[data-total=mapped]")).to_have_text("8 records")


def test_stepping_crosses_into_the_next_iteration_and_ends_on_networkx(cell):
    output = cell("iterations")
    output.get_by_label("Step forward").click()
    reaches(output, iteration=2, phase="input")
    output.get_by_label("Phase").press("End")
    reaches(output, iteration=40, phase="output")
    for page, rank in networkx_ranks(PRESETS["four pages"], 0.85).items():
        expect(output.locator(f"[data-stage=output][data-key={page}]")).to_contain_text(
            f"{rank:.3}"
        )


def test_finding_a_key_brings_its_sources_out_of_long_columns(cell):
    output = cell("long columns")
    output.get_by_label("Find a key").press_sequentially("Marguerite")
    sources = output.locator(".lit[data-stage=input]").all()
    expected = {"Marguerite", *nx.les_miserables_graph()["Marguerite"]}
    assert {row.get_attribute("data-key") for row in sources} == expected


def test_the_inspector_shows_a_vertex_and_the_run_ends_on_dijkstras_distances(cell):
    output = cell("paths")
    output.get_by_label("Superstep", exact=True).fill("2")
    output.get_by_role("button", name="a", exact=True).click()
    expect(output.locator("[data-tray=Inbox] .mr-letter")).to_have_text(["3"])
    expect(output.locator("[data-fact] b")).to_have_text(["5", "3"])
    expect(output.locator("[data-tray=Outbox] .mr-letter")).to_have_text(["4 → c"])
    output.get_by_label("Superstep", exact=True).press("End")
    roads = nx.DiGraph((u, v, {"weight": w}) for u in ROADS for v, w in ROADS[u].items())
    for name, distance in nx.single_source_dijkstra_path_length(roads, "s").items():
        expect(output.locator(f".halted[data-name={name}]")).to_have_attribute(
            "data-value", str(distance)
        )


def test_a_crash_loses_one_workers_vertices_and_rolls_back(cell):
    output = cell("rollback")
    output.get_by_label("Superstep", exact=True).fill("3")
    reaches(output, superstep=3, crashed=0)
    assert output.locator(".lost").count() == output.locator("[data-worker='0']").count() > 0
    output.get_by_label("Step forward").click()
    reaches(output, superstep=2)
    expect(output.locator(".mr-caption")).to_contain_text("Rolled back")


def test_changed_edges_are_marked_and_late_supersteps_are_there(cell):
    output = cell("rewire")
    output.get_by_label("Step forward").click()
    expect(output.locator(".cut")).to_have_attribute("data-to", "b")
    expect(output.locator(".fresh")).to_have_attribute("data-to", "c")
    expect(output.locator("[data-fact=edges] b")).to_have_text("1")
    output.get_by_label("Superstep", exact=True).press("End")
    expect(output.locator("[data-name=a]")).to_have_attribute("data-value", "199")
    expect(output.locator(".mr-caption")).to_contain_text("max_steps")


def test_an_edge_deleted_in_the_first_superstep_is_marked_there_and_then_gone(cell):
    output = cell("cut at once")
    expect(output.locator(".cut")).to_have_attribute("data-to", "b")
    output.get_by_label("Step forward").click()
    expect(output.locator(".cut")).to_have_count(0)


def test_a_long_value_in_the_shuffle_is_wrapped(cell):
    lines = cell("long values").locator("[data-stage=shuffled] .mr-value").all_text_contents()
    assert "".join(lines) == "(links, [google, sina, nefu])1"


def test_lines_that_end_close_together_are_all_named(cell):
    output = cell("close ranks")
    assert set(output.locator(".mr-series text").all_text_contents()) == set(PRESETS["four pages"])
    assert colliding_labels(output) == []


def test_the_traffic_is_pages_and_links_against_links_alone(cell):
    output = cell("traffic")
    expect(output.locator("[data-run=MapReduce] .mr-heading")).to_have_text(str(10 * (11 + 17)))
    expect(output.locator("[data-run=Pregel] .mr-heading")).to_have_text(str(10 * 17))


@pytest.mark.parametrize("name", ["awkward steps", "awkward vertices"])
def test_markup_and_maths_appear_as_typed(cell, name):
    output = cell(name)
    assert {"</script>", "$x$", "百度"} <= set(output.locator(".mr-stage text").all_text_contents())
    expect(output.locator("img, script, mjx-container")).to_have_count(0)


@pytest.mark.parametrize("name", ["novel ranks", "novel supersteps", "long columns", "traffic"])
def test_no_label_lies_on_another(cell, name):
    assert colliding_labels(cell(name)) == []


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("no trace", "trace=False"),
        ("no input", "0 records"),
        ("no iterations", "No iteration ran"),
        ("no vertices", "No superstep ran"),
        ("no pregel trace", "trace=False"),
        ("no pages", "no pages"),
    ],
)
def test_a_view_with_nothing_to_draw_says_why(cell, name, said):
    expect(cell(name)).to_contain_text(said)


def test_the_lecture_demos_run_in_the_dark_theme(lab):  # noqa: F811
    demos = lab.run(Path(__file__).parents[2] / "notebooks" / "lecture-demos.ipynb", dark=True)
    views = demos.page.locator(".mr")
    expect(views).to_have_count(12)
    expect(views.first).to_have_css("background-color", "rgb(17, 17, 17)")
    expect(demos.page.locator(".mr-error:visible")).to_have_count(0)
    assert violations(demos.page, ".mr") == []
    assert len(json.dumps(demos.cells())) < 3_000_000
    demos.page.set_viewport_size({"width": 1280, "height": 720})
    demos.command("application:toggle-left-area")
    assert views.first.bounding_box()["height"] < 720 - 100  # less JupyterLab's own bars


@pytest.mark.parametrize("dark", [False, True])
def test_the_checks_and_the_stills_read_in_either_theme(lab, dark):  # noqa: F811
    notebook = lab.run(
        [CHECKS, "check_value(4, 6, hint='Count again.')", "draw('dead end')"], dark=dark
    )
    expect(notebook.output(0)).to_contain_text("The rule.")
    assert violations(notebook.page, ".jp-RenderedHTMLCommon") == []
    corner = Image.open(io.BytesIO(notebook.output(2).locator("img").screenshot())).getpixel((8, 8))
    assert (corner[0] < 100) == dark


def test_a_link_can_be_removed_by_keyboard_and_one_press_gives_the_graph_as_code(cell):
    output = cell("keyboard")
    output.get_by_role("button", name="Edit links").press("Enter")
    output.get_by_role("button", name="A", exact=True).press("ArrowLeft")
    output.page.keyboard.press("Enter")
    edited = PRESETS["dead end"] | {"D": ["B"]}
    output.get_by_role("button", name="Copy as code").press("Enter")
    expect(output.locator(".mr-code")).to_have_text(f"graph = {edited}")
    expect(output.locator(".mr")).to_have_attribute("data-positions", "101")


def test_the_step_view_shows_what_cleanup_emits(cell):
    output = cell("cleanup")
    expect(output.get_by_text("from cleanup():")).to_have_count(2)
    expect(output.locator("[data-stage=mapped][data-value]")).to_have_count(7)


def test_a_new_view_shows_its_controls_unless_the_reader_has_scrolled_away(lab):  # noqa: F811
    waiting = "while not Path('go').exists(): time.sleep(0.05)\nrank_flow('four pages')"
    start = "import time\nfrom pathlib import Path\nfrom minimr.views import rank_flow"
    notebook = lab.open([start + "\n#" * 60, waiting, "", "rank_flow('four pages')", ""])
    page, top = notebook.page, notebook.page.get_by_text("import time")
    page.set_viewport_size({"width": 1280, "height": 600})
    notebook.finish_cell(0)
    page.get_by_text("time.sleep").click()
    page.keyboard.press("Shift+Enter")
    expect(page.locator(".jp-Cell").nth(2)).to_be_in_viewport()
    page.mouse.wheel(0, -5_000)
    expect(top).to_be_in_viewport()
    notebook.path.with_name("go").touch()
    expect(notebook.output(1).locator(".mr")).to_be_visible()
    page.evaluate("new Promise(done => setTimeout(done, 400))")  # after the view's own timer
    expect(top).to_be_in_viewport(timeout=1_000)

    page.locator(".jp-Cell").nth(3).locator(".cm-content").click()
    page.keyboard.press("Shift+Enter")
    expect(notebook.output(3).get_by_label("Damping", exact=True)).to_be_in_viewport()
