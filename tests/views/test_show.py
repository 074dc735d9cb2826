import json
import random

import pytest
from bs4 import BeautifulSoup

from minimr import Crash, InputError, Job, Pregel
from minimr.algorithms import pagerank, shortest_paths
from minimr.formats import binary_tree
from minimr.views import PRESETS, compare_traffic, rank_flow, show, write_demo
from tests.views.pages import data_in


def split_words(_, line):
    return [(word, 1) for word in line.split()]


def add_up(word, counts):
    yield word, sum(counts)


def fallback(shown):
    return BeautifulSoup(shown._repr_mimebundle_()["text/html"], "html.parser").find(
        class_="mr-still"
    )


def table(page, title):
    rows = page.find("b", string=title).find_next("table").find_all("tr")[1:]
    return [[cell.text for cell in row.find_all("td")] for row in rows]


def test_a_run_shows_as_html_with_tables_and_its_repr_behind_it():
    run = Job(split_words, add_up).run([(0, "b a b")], reducers=1)
    data = run._repr_mimebundle_()
    assert data.keys() == {"text/html", "text/plain"}, "a widget would not outlive the kernel"
    assert data["text/plain"] == repr(run)
    assert table(fallback(run), "Reduce") == [["0", "a", "1"], ["0", "b", "2"]]


def test_markup_in_the_fallback_stays_text_and_out_of_mathjaxs_way():
    line = "<img/src=x/onerror=alert(1)> </script> $x$"
    page = fallback(Job(split_words, add_up).run([(0, line)]))
    assert page.find(["img", "script", "style", "svg"]) is None
    assert page.find(string=line).parent.name == "code"


def test_the_fallback_tells_of_crashes():
    run = Job(split_words, add_up).run([(0, "a"), (1, "b")], crash=Crash("map", 1))
    assert "map task 1 crashed and was run again" in fallback(run).text
    paths = shortest_paths({1: [2], 2: [3]}, 1, crash=Crash("worker", 0, superstep=1))
    steps = table(fallback(paths.run), "Supersteps")
    assert [row[0] for row in steps] == ["0", "1", "0", "1", "2"]
    assert steps[1][-1] == "worker 0 crashed; back to superstep 0"


def test_an_iteration_whose_trace_was_let_go_keeps_its_counts():
    ring = {n: [(n + 1) % 300] for n in range(300)}
    late = show(pagerank(ring, iterations=60)).data["iterations"][58]
    assert [column["total"] for column in late["columns"]] == [300, 600, 600, 300]
    assert "Only this iteration's counters were kept" in late["note"]


@pytest.mark.parametrize("engine", ["mapreduce", "pregel"])
def test_a_run_on_100_000_edges_shows_in_under_a_megabyte_and_says_what_is_left_out(engine):
    chance = random.Random(0)
    graph = {n: chance.sample(range(10_000), 10) for n in range(10_000)}
    view = show(pagerank(graph, iterations=1, engine=engine))
    assert len(json.dumps(view._repr_mimebundle_())) < 1_000_000
    assert "left out" in view.data.get("iterations", [view.data])[0]["note"]
    assert "left out" in fallback(view).text


def test_a_large_tree_shows_its_top_five_levels_with_the_root_above():
    data = show(shortest_paths(binary_tree(1000), "1")).data
    assert data["names"] == [str(n) for n in range(1, 32)]
    assert [down for _, down in data["spots"]] == [(n.bit_length() - 1) / 4 for n in range(1, 32)]


def test_a_value_whose_repr_fails_does_not_stop_the_view():
    class Odd:
        def __repr__(self):
            raise RuntimeError

    run = Pregel(lambda vertex, _: vertex.vote_to_halt()).run({"a": []}, Odd(), workers=1)
    assert show(run).data["frames"][0]["vertices"][0]["value"] == "<Odd>"


def test_show_points_a_graph_to_draw():
    with pytest.raises(InputError, match=r"draw\(graph\)"):
        show({"a": ["b"]})


def test_mapreduce_moves_every_page_as_well_as_every_link():
    # Four pages and seven links; one task's combiner leaves one share for each page.
    totals = compare_traffic("four pages", iterations=3).totals
    assert (totals["MapReduce"], totals["Pregel"]) == (3 * (4 + 7), 3 * 7)
    own = {
        "one mapper": pagerank(PRESETS["four pages"], iterations=3, combine=True, mappers=1),
        "a job": Job(split_words, add_up, add_up).run([(0, "a b a")]),
    }
    assert compare_traffic(own).totals == {"one mapper": 3 * (4 + 4), "a job": 2}


def test_each_model_in_a_comparison_gets_its_own_options():
    totals = compare_traffic("four pages", iterations=3, mappers=1, workers=1).totals
    assert totals["MapReduce with a combiner"] == 3 * (4 + 4)
    assert totals["Pregel with a combiner"] == 3 * 4


def test_a_player_becomes_a_page_with_every_position_of_its_slider(tmp_path):
    write_demo(tmp_path / "flow.html", rank_flow("four pages", variant="classic"))
    (sweep,) = data_in((tmp_path / "flow.html").read_text("utf-8"))["more"]
    assert sorted(story["damping"] for story in sweep["stories"]) == [n / 100 for n in range(101)]


def test_the_lecture_file_never_replaces_a_file_or_makes_a_folder(tmp_path):
    (tmp_path / "mine.html").write_text("mine")
    with pytest.raises(InputError, match="exists already"):
        write_demo(tmp_path / "mine.html")
    with pytest.raises(InputError, match="no folder"):
        write_demo(tmp_path / "missing" / "flow.html")
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("mine.html", "mine")]
