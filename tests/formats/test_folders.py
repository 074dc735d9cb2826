"""Folders, URLs, Phoebus's records, and what is said about a graph that was read."""

import gzip
import math
import subprocess
import sys

import fsspec
import pytest

from minimr import InputError, read_graph
from minimr.formats import binary_tree, create_binary_tree, describe


def folder_of(path, *texts):
    for number, text in enumerate(texts):
        (path / f"part-{number:05}").write_bytes(text.encode())
    return path


def test_a_folders_format_comes_from_all_its_files(tmp_path):
    graph = read_graph(folder_of(tmp_path, "1 2 3\n", "", "2 3\n"))
    assert list(graph.edges) == [("1", "2"), ("1", "3"), ("2", "3")]
    assert graph.graph == {"format": "adjacency", "encoding": "ascii", "files": 3}


def test_an_error_names_the_file_and_its_own_line(tmp_path):
    with pytest.raises(InputError, match="part-00001, line 2"):
        read_graph(folder_of(tmp_path, "a 1.0 b\nb 1.0 a\n", "c 1.0 a\nd one a\n"))


def test_each_file_may_have_its_own_header(tmp_path):
    graph = read_graph(folder_of(tmp_path, "from,to\na,b\n", "to,from\nc,b\n"))
    assert list(graph.edges) == [("a", "b"), ("b", "c")]


def test_a_table_of_nodes_is_not_taken_for_more_edges(tmp_path):
    with pytest.raises(InputError, match="part-00001, line 1"):
        read_graph(folder_of(tmp_path, "Source,Target\n1,2\n", "Id,Label\n1,Ann\n"))


def test_a_compressed_file_is_read_from_a_url(tmp_path):
    url = f"memory://{tmp_path.name}/links.txt.gz"
    with fsspec.open(url, "wb") as file:
        file.write(gzip.compress(b"a b\n"))
    assert list(read_graph(url).edges) == [("a", "b")]


def test_the_description_gives_the_format_the_encoding_and_the_size(read):
    assert describe(read("a 1.0 b")) == "Read 2 vertices and 1 edge (format ranks, encoding ascii)."
    said = describe(read("from,to,weight,year\na,b,2,1999\nb,c,1,2000"))
    assert "2 weighted edges" in said
    assert "not used: column year" in said


@pytest.mark.parametrize(
    ("words", "values"),
    [
        (["0", "2.50", "inf"], [0, 2.5, math.inf]),
        (["_", "1", "3:1"], ["_", "1", "3:1"]),
        (["007", "007", "8"], ["007", "007", "8"]),
    ],
)
def test_phoebus_values_are_all_numbers_or_all_text(read, words, values):
    graph = read("a\t{}\t1\tb\t\r\nb\t{}\t1\tc\t\r\nc\t{}\t\r\n".format(*words))
    assert [value for _, value in graph.nodes(data="value")] == values


@pytest.mark.parametrize("end", ["\t\r\n", "\t\n", "\r\n", "\n"])
@pytest.mark.parametrize(
    ("records", "edges"),
    [
        (["1 1 1 2 1 3", "2 2 1 4 1 5"], [("1", "2"), ("1", "3"), ("2", "4"), ("2", "5")]),
        (["1 0 5 2", "2 0 7 3", "3 0"], [("1", "2"), ("2", "3")]),
        (["1 1 1 2", "2 2 1 1"], [("1", "2"), ("2", "1")]),
        (["1 0.5 1 2", "2 0.5 1 1"], [("1", "2"), ("2", "1")]),
        (["a _ 2 b"], [("a", "b")]),
    ],
)
def test_phoebus_records_need_neither_the_last_tab_nor_crlf(read, records, edges, end):
    graph = read("".join(record.replace(" ", "\t") + end for record in records))
    assert (graph.graph["format"], list(graph.edges)) == ("phoebus", edges)


def test_the_binary_tree_is_dealt_out_as_phoebus_deals_it(tmp_path):
    create_binary_tree(tmp_path / "tree", 4, 5)
    last = b"1\t1\t1\t2\t1\t3\t\r\n5\t5\t1\t10\t1\t11\t\r\n"
    assert (tmp_path / "tree" / "infile4").read_bytes() == last
    assert (tmp_path / "tree" / "infile1").read_bytes() == b"4\t4\t1\t8\t1\t9\t\r\n"
    graph = read_graph(tmp_path / "tree")
    assert (len(graph), graph.graph["files"], graph.nodes["5"]) == (11, 4, {"value": 5})
    assert {name: list(graph[name]) for name in graph if graph[name]} == binary_tree(5)


@pytest.mark.parametrize(("files", "vertices"), [(0, 5), (2, 0), (2, 1.5)])
def test_a_tree_needs_whole_positive_sizes(tmp_path, files, vertices):
    with pytest.raises(InputError, match="whole number"):
        create_binary_tree(tmp_path / "tree", files, vertices)
    assert not (tmp_path / "tree").exists()


def test_importing_the_readers_loads_no_heavy_library():
    code = "import sys, minimr.formats; print({'networkx', 'fsspec', 'chardet'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
