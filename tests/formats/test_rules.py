"""Files as public data sets, pandas, R and Gephi save them."""

import io
import subprocess
import tarfile
import zipfile

import networkx as nx
import pytest

from minimr import InputError, read_graph
from minimr.algorithms import pagerank, shortest_paths
from minimr.formats import describe, write_ranks


@pytest.mark.parametrize("format", [None, "edges"])
@pytest.mark.parametrize(
    "text",
    [
        "Team A\tTeam B\nTeam A\tTeam C",
        "Gate 1,Gate 2\nGate 3,Gate 4",
        "Plan A\tPlan B",
        "Ann\tRoom 1\nBob\tRoom 2\nRoom\tAnn",
    ],
)
def test_names_between_tabs_or_commas_may_hold_spaces(read, text, format):
    edges = [tuple(line.replace(",", "\t").split("\t")) for line in text.splitlines()]
    assert list(read(text, format=format).edges) == edges


@pytest.mark.parametrize(
    "text",
    [
        "node_1,node_2\n0,747\n1,4257",
        "userID\tfriendID\n0\t747\n1\t4257",
        "Friends, 2011\nuserID\tfriendID\n0\t747\n1\t4257",
        '"","V1","V2"\n"1",0,747\n"2",1,4257',
        '"from" "to"\n"1" 0 747\n"2" 1 4257',
        ",0,1\n5,0,747\n6,1,4257",
        "source,target\n0,747.0\n1,4257.0",
        "SOURCE_SUBREDDIT\tTARGET_SUBREDDIT\tPOST\n0\t747\tx\n1\t4257\ty",
    ],
)
def test_the_headers_that_programs_write(read, text):
    assert list(read(text).edges) == [("0", "747"), ("1", "4257")]


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ("when,a,b,n\n2020,x,y,3\n2021,y,z,4", ("a", "b", "n")),
        ("Who;Whom;Calls\nx;y;3\ny;z;4", "who,whom,calls"),
        ("x y 170000 3\ny z 170060 4", (1, 2, 4)),
    ],
)
def test_columns_are_asked_for_and_obeyed(read, refusal, text, columns):
    assert "--columns" in refusal(text)
    graph = read(text, columns=columns)
    assert list(graph.edges(data="weight")) == [("x", "y", 3), ("y", "z", 4)]


def test_other_kinds_of_table_are_called_what_they_are(refusal, tmp_path):
    assert "adjacency matrix" in refusal(",a,b\na,0,1\nb,1,0")
    assert "no header has the columns x, y" in refusal("a,b\n1,2", columns=("x", "y"))
    (tmp_path / "book.xlsx").write_bytes(b"PK\x03\x04")
    with pytest.raises(InputError, match=r"workbook.*CSV"):
        read_graph(tmp_path / "book.xlsx")


@pytest.mark.parametrize(("one", "other"), [("New York", "New\xa0York"), ("2", "2.0")])
def test_one_name_spelt_in_two_ways_is_never_split_in_silence(read, refusal, one, other):
    text = f"source,target\na,{one}\n{other},b\n".encode()
    assert "spelt in two ways" in refusal(text, encoding="utf-8")
    assert "are two vertices" in describe(read(text, format="edges", encoding="utf-8"))


@pytest.mark.parametrize("name", ["g.zip", "g.tar.gz"])
@pytest.mark.parametrize("folder", ["", "data/"])
def test_an_archive_reads_as_a_folder(tmp_path, name, folder):
    files = {"README.txt": b"About these", "__MACOSX/._a.csv": b"\0"}
    files |= {f"{folder}a.csv": b"from,to\na,b\n", f"{folder}b.csv": b"from,to\nb,c\n"}
    if name == "g.zip":
        with zipfile.ZipFile(tmp_path / name, "w") as zipped:
            for inner, data in files.items():
                zipped.writestr(inner, data)
    else:
        with tarfile.open(tmp_path / name, "w:gz") as tar:
            for inner, data in files.items():
                about = tarfile.TarInfo(f"./{inner}")
                about.size = len(data)
                tar.addfile(about, io.BytesIO(data))
    graph = read_graph(tmp_path / name)
    assert list(graph.edges) == [("a", "b"), ("b", "c")]
    assert "not used: README.txt" in describe(graph)


@pytest.mark.parametrize("is_hadoops", [False, True])
def test_an_output_folder_that_has_lost_its_last_part_is_refused(tmp_path, is_hadoops):
    write_ranks({"a": ["b", "c"], "b": ["a"]}, dict.fromkeys("abc", 0.5), tmp_path / "out")
    if is_hadoops:
        (tmp_path / "out" / "_SUCCESS").write_text("")
    assert len(read_graph(tmp_path / "out")) == 3
    (tmp_path / "out" / "part-r-00001").unlink()
    with pytest.raises(InputError, match="lost its part 00001"):
        read_graph(tmp_path / "out")


LENGTHS = "\n".join(nx.generate_graphml(nx.DiGraph([("a", "b", {"length": 7})])))


@pytest.mark.parametrize(
    ("text", "columns"),
    [("from,to,time\na,b,7", "from,to,time"), (LENGTHS, "source,target,length")],
)
def test_shortest_paths_asks_about_a_column_that_may_be_the_distances(read, text, columns):
    with pytest.raises(InputError, match=f"use --columns {columns}"):
        shortest_paths(read(text), "a")
    assert shortest_paths(read(text, columns=columns), "a")["b"] == 7
    assert shortest_paths(read(text, columns=columns.split(",")[:2]), "a")["b"] == 1


def test_gephis_gexf(read):
    graph = read("""<?xml version='1.0' encoding='UTF-8'?>
        <gexf xmlns="http://gexf.net/1.3" version="1.3" xmlns:viz="http://gexf.net/1.3/viz">
        <graph defaultedgetype="directed" mode="static"><nodes>
        <node id="0" label="Ann"><viz:size value="10.0"/></node><node id="1" label="Bob"/></nodes>
        <edges><edge id="0" source="0" target="1" weight="2.5"/><edge id="1" source="1" target="0"/>
        </edges></graph></gexf>""")
    assert list(graph.edges(data="weight")) == [("Ann", "Bob", 2.5), ("Bob", "Ann", None)]


@pytest.mark.parametrize("engine", ["mapreduce", "pregel"])
@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph, nx.MultiDiGraph])
def test_weighted_pagerank_agrees_with_networkx(engine, kind):
    graph = kind()
    edges = [(1, 2, 3), (1, 3, 0.5), (1, 2, 1), (2, 2, 2), (2, 4, 1), (3, 1, 0), (5, 1, 9)]
    graph.add_weighted_edges_from(edges)
    expected = nx.pagerank(graph, tol=1e-13, max_iter=1_000)
    assert pagerank(graph, weighted=True, engine=engine) == pytest.approx(expected, abs=1e-8)


def test_the_command_says_that_weights_are_unused_and_survives_a_full_disk(tmp_path):
    (tmp_path / "g.csv").write_text("u,v,n\na,b,9\na,c,1\nb,a,1\n")

    def minimr(*options, stdout=subprocess.PIPE):
        command = ["minimr", "pagerank", tmp_path / "g.csv", "--columns", "u,v,n", *options]
        return subprocess.run(command, stdout=stdout, stderr=subprocess.PIPE, text=True)

    plain, weighted = minimr(), minimr("--weighted")
    assert "not used: the weights (pagerank uses them with --weighted)" in plain.stderr
    assert "not used" not in weighted.stderr
    assert "" != weighted.stdout != plain.stdout
    with open("/dev/full", "w") as full:
        said = minimr(stdout=full).stderr
    assert said.splitlines()[1:] == ["Error: Cannot write the results: No space left on device."]
