"""What a lecturer needs: the question first, the three pictures, and true statements for all."""

import math
import re

import networkx as nx
import pytest
from playwright.sync_api import expect
from pytest import approx

from minimr import Crash, Job, partition
from minimr.algorithms import pagerank, shortest_paths
from minimr.views import PRESETS, compare_traffic, rank_flow, show, write_demo
from tests.browser import IN_BROWSER, chromium, violations, watched_page  # noqa: F401
from tests.views.pages import departments, networkx_ranks

pytestmark = IN_BROWSER
LINES = list(enumerate(["the cat sat", "the dog sat", "a cat ran"]))
ROADS = {"s": {"a": 5, "b": 1}, "b": {"a": 2, "c": 7}, "a": {"c": 1}}
ELEVEN = PRESETS["eleven pages"]


def split_words(_, line):
    return [(word, 1) for word in line.split()]


def add_up(word, counts):
    yield word, sum(counts)


class Previous:
    word = None

    def __call__(self, word, counts):
        if self.word:
            yield word, self.word
        self.word = word


@pytest.fixture(scope="module")
def eleven(tmp_path_factory):
    write_demo(path := tmp_path_factory.mktemp("eleven") / "flow.html", rank_flow())
    return path


@pytest.fixture
def opened(chromium, tmp_path):  # noqa: F811
    """Opens a view, or a page that is written already, on a projector."""
    screen = {"width": 1280, "height": 720}
    page, errors = watched_page(chromium, offline=True, viewport=screen, reduced_motion="reduce")

    def opened(subject, **options):
        path = (
            subject
            if hasattr(subject, "as_uri")
            else tmp_path / f"{len(list(tmp_path.iterdir()))}.html"
        )
        if not path.exists():
            write_demo(path, subject, **options)
        page.goto(path.as_uri())
        expect(page.locator(".mr-caption")).not_to_be_empty()
        for _ in range(3):  # a view is measured in one frame, and fitted in the next
            page.evaluate("new Promise(requestAnimationFrame)")
        return page

    yield opened
    page.close()
    assert errors == []


def press(page, *names):
    for name in names:
        page.get_by_role("button", name=name, exact=True).click()


def to_the_end(page):
    page.locator(".mr-bar:not(.mr-knobs) [type=range]").press("End")


def all_it_says(page):
    """With the shapes, and with what only a screen reader gets."""
    return page.locator(".mr").inner_html()


def test_from_the_start_two_runs_that_will_differ_look_alike(opened):
    def halved(page, values, *, damping, base):
        values = list(values)
        (links,) = (value[1] for value in values if isinstance(value, tuple))
        yield page, (0.5, links)

    def without_the_scrubbers_length(subject):
        return re.sub(r' max="\d+"', "", all_it_says(opened(subject)))

    crashing = Job(split_words, add_up).iterate(LINES, 1, crash=Crash("map", 0))
    silent = Job(lambda key, value: [], add_up).run(LINES)
    web = PRESETS["four pages"]
    for one, other in (
        (crashing, silent),
        (
            rank_flow(web, params={"base": 0.1}),
            rank_flow(web, reducer=halved, params={"base": 0.1}),
        ),
        (shortest_paths(ROADS, "s"), shortest_paths(ROADS, "c")),
        (compare_traffic(web), compare_traffic(ELEVEN)),
    ):
        assert without_the_scrubbers_length(one) == without_the_scrubbers_length(other)


def test_from_the_start_the_still_version_gives_nothing_away_either():
    views = [
        rank_flow("four pages", from_start=True),
        show(Job(split_words, add_up).run(LINES), from_start=True),
        compare_traffic("four pages", iterations=7, from_start=True),
    ]
    for view, answer in zip(views, ("Ledger", "Reduce", "77"), strict=True):
        assert answer not in view.still()
        view.from_start = False
        assert answer in view.still()


def test_a_pages_arithmetic_adds_up_to_its_rank(opened, eleven):
    page = opened(eleven)
    to_the_end(page)
    press(page, "B")
    terms = page.locator("[data-term]").evaluate_all(
        "all => all.map(each => [each.dataset.term, Number(each.dataset.value)])"
    )
    ranks = networkx_ranks(ELEVEN, 0.85)
    received = sum(ranks[each] / len(links) for each, links in ELEVEN.items() if "B" in links)
    assert sum(value for _, value in terms[:3]) == approx(received, abs=1e-4)
    assert dict(terms[3:]) == approx(
        {
            "received": received,
            "× damping 0.85": 0.85 * received,
            "+ teleport": 0.15 / 11,
            "+ from dead ends": 0.85 * ranks["A"] / 11,
            "= new rank": ranks["B"],
        },
        abs=1e-4,
    )


def test_the_surfer_keeps_to_the_links_and_closes_in_on_the_ranks(opened, eleven):
    names, walk = list(ELEVEN), rank_flow().data["walk"]
    for step in (step for step in walk[1:] if step["byLink"]):
        assert names[step["at"]] in ELEVEN[names[step["before"]]]
    page = opened(eleven)
    press(page, "Surfer", "Step forward")
    expect(page.locator(".mr-caption")).to_contain_text(f"to {names[walk[1]['at']]}.")
    to_the_end(page)
    shares = page.locator("[data-visited]").evaluate_all(
        "all => all.map(each => [each.dataset.visited, Number(each.textContent)])"
    )
    assert dict(shares) == approx(networkx_ranks(ELEVEN, 0.85), abs=0.015)
    press(page, "Surfer")
    expect(page.locator(".mr-status")).to_have_text("Iteration 0")


def test_the_buckets_hold_what_the_partitioner_gives_them(opened):
    page = opened(Job(split_words, add_up).run(LINES, reducers=3), from_start=False)
    press(page, "Buckets")
    expect(page.locator(".mr-status")).to_have_text("Merge")
    words = "the cat sat the dog sat".split(), "a cat ran".split()  # noqa: SIM905
    in_buckets = [w for task in words for w in sorted(task, key=lambda w: (partition(w, 3), w))]
    keys = "rows => rows.map(row => row.dataset.key)"
    assert page.locator("[data-stage=bucketed]").evaluate_all(keys) == in_buckets
    page.locator("[data-stage=fetched][data-key=cat]").first.click()
    hadoops = ((31 + ord("c")) * 31 + ord("a")) * 31 + ord("t")
    expect(page.locator(".mr-caption")).to_contain_text(f"{hadoops} mod 3 = {hadoops % 3}")
    expect(page.locator(".lit[data-stage=bucketed]")).to_have_count(2)


def test_what_an_object_emits_may_come_from_any_record_that_it_has_seen(opened):
    run = Job(split_words, Previous).run(LINES, reducers=1)
    given, (second, *_) = run.trace.stages["shuffled"], run.trace.stages["output"]
    assert (second.key, second.any_of) == ("cat", True)
    assert {given[source].key for source in second.sources} == {"a", "cat"}
    page = opened(run, from_start=False)
    page.locator("[data-stage=shuffled][data-key=a]").click()
    expect(page.locator(".mr-caption")).to_contain_text("may have gone into any of these 5 results")
    page.locator("[data-stage=output][data-key=cat]").click()
    expect(page.locator(".mr-caption")).to_contain_text("may have come from any of these 2 input")


def test_a_self_link_stays_on_the_screen(opened):
    page = opened(rank_flow({"y": ["y", "a"], "a": ["y", "m"], "m": ["m"]}), from_start=False)
    stage = page.locator(".mr-stage").bounding_box()
    for name in "ym":
        loop = page.locator(f"[data-from={name}][data-to={name}] .mr-shaft").bounding_box()
        for start, size in (("x", "width"), ("y", "height")):
            assert stage[start] <= loop[start] <= stage[start] + stage[size] - loop[size]


def test_the_plot_calls_a_leader_by_its_badge_and_not_by_a_number_in_its_name(opened):
    web = {f"Institute for Study no. {n}": [f"Institute for Study no. {n // 2}"] for n in range(14)}
    page = opened(rank_flow(web), from_start=False)
    assert all(
        words.startswith("no. ") for words in page.locator(".mr-series text").all_text_contents()
    )


def test_a_screen_reader_gets_the_links_and_the_sliders_real_values(opened, eleven):
    page = opened(eleven)
    to_the_end(page)
    last = rank_flow().data["frames"][-1]["number"]
    slider = page.get_by_label("Iteration", exact=True)
    expect(slider).to_have_attribute("aria-valuetext", f"Iteration {last}")
    expect(page.get_by_role("button", name="D", exact=True)).to_have_accessible_description(
        "D has rank 0.039. Links to A, B. Linked from E."
    )
    page = opened(Job(split_words, add_up).run(LINES), from_start=False)
    expect(page.get_by_label("Phase")).to_have_attribute("aria-valuetext", "Reduce")


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_axe_finds_nothing_on_any_page(opened, eleven, theme):
    crash = Crash("worker", 1, superstep=2)
    for subject, buttons in (
        (eleven, ["B", "Surfer"]),
        (rank_flow(departments().subgraph(list(departments())[:15])), []),
        (pagerank(PRESETS["four pages"], iterations=2, crash=Crash("map", 0)), ["Buckets"]),
        (shortest_paths(ROADS, "s", checkpoint_every=2, crash=crash), ["a"]),
        (compare_traffic("four pages"), []),
    ):
        page = opened(subject)
        page.emulate_media(color_scheme=theme)
        assert violations(page) == []
        to_the_end(page)
        assert violations(page) == []
        for name in buttons:
            press(page, name)
            assert violations(page) == []


def test_a_loop_that_never_ends_spoils_only_its_own_damping(opened):
    def mapper(page, node, *, damping):
        while math.isclose(damping, 0.3):
            pass
        yield page, node
        yield from ((link, node[0] / len(node[1])) for link in node[1])

    page = opened(rank_flow("four pages", mapper), from_start=False)
    page.get_by_label("Damping", exact=True).fill("0.3")
    expect(page.locator(".mr-error")).to_contain_text(re.compile(r"never ends\?\s+In mapper"))
    page.get_by_label("Damping", exact=True).fill("0.31")
    expect(page.locator(".mr-error")).to_be_hidden()
    expect(page.locator(".mr-caption")).to_contain_text("Settled")


def test_a_large_graph_has_fewer_positions_and_says_so(opened):
    page = opened(rank_flow(departments()), from_start=False)
    expect(page.locator(".mr-notice")).to_contain_text("only 12 positions")
    for key, damping in (("ArrowLeft", "0.8"), ("ArrowLeft", "0.7"), ("ArrowRight", "0.8")):
        page.get_by_label("Damping", exact=True).press(key)
        expect(page.locator(".mr")).to_have_attribute("data-damping", damping)
        expect(page.get_by_label("Damping", exact=True)).to_have_value(damping)


def test_among_many_pages_each_name_is_nearest_to_its_own_circle(opened):
    graph = nx.relabel_nodes(
        nx.convert_node_labels_to_integers(departments()), lambda n: f"package.mod{n}"
    )
    page = opened(rank_flow(graph), from_start=False)
    expect(page.locator(".mr-label[data-outside]").first).to_be_visible()
    strays = page.locator(".mr-label[data-outside]").evaluate_all(
        """labels => labels.filter(label => {
            const box = label.getBoundingClientRect();
            const gap = vertex => {
                const { x, y, width } = vertex.querySelector("path").getBoundingClientRect();
                const [cx, cy] = [x + width / 2, y + width / 2];
                const dx = Math.max(box.left - cx, 0, cx - box.right);
                return Math.hypot(dx, Math.max(box.top - cy, 0, cy - box.bottom)) - width / 2;
            };
            const pages = [...document.querySelectorAll(".mr-page")];
            return pages.sort((a, b) => gap(a) - gap(b))[0].dataset.name !== label.dataset.of;
        }).map(label => label.dataset.of)"""
    )
    assert strays == []
