"""GraphML, GML and Pajek."""

import networkx as nx
import pytest

WRITERS = {"graphml": nx.generate_graphml, "gml": nx.generate_gml, "pajek": nx.generate_pajek}
WRITERS["gexf"] = nx.generate_gexf


@pytest.mark.parametrize("kind", [nx.DiGraph, nx.Graph, nx.MultiDiGraph])
@pytest.mark.parametrize("format", WRITERS)
def test_what_networkx_writes_is_recognised_and_read(read, format, kind):
    written = kind()
    written.add_weighted_edges_from([("007", "New York", 2.5), ("New York", "Zoé", 1.0)])
    written.add_node("alone")
    graph = read("\n".join(WRITERS[format](written)))
    assert graph.graph["format"] == format
    assert type(graph) is (nx.DiGraph if written.is_directed() else nx.Graph)
    assert list(graph) == list(written)
    assert list(graph.edges(data="weight")) == list(written.edges(data="weight"))


def test_graphml_values_and_default_weights_are_kept(read):
    graph = read("""<?xml version="1.0" encoding="UTF-8"?>
        <graphml xmlns="http://graphml.graphdrawing.org/xmlns">
        <key id="v" for="node" attr.name="value" attr.type="double"/>
        <key id="w" for="edge" attr.name="Weight" attr.type="double"><default>4</default></key>
        <graph edgedefault="directed">
        <node id="a"><data key="v">0.5</data></node><node id="b"/><edge source="a" target="b"/>
        </graph></graphml>""")
    assert dict(graph.nodes(data=True)) == {"a": {"value": 0.5}, "b": {}}
    assert list(graph.edges(data="weight")) == [("a", "b", 4)]


def test_gml_may_lack_labels_and_repeat_an_edge(read):
    graph = read("""Creator "me"
        graph
        [ directed 1 node [ id 1 ] node [ id 2 ]
          edge [ source 1 target 2 value 5 ] edge [ source 1 target 2 value 3 ] ]""")
    assert list(graph.edges(data="weight")) == [("1", "2", 3)]


@pytest.mark.parametrize(
    ("sections", "edges"),
    [
        ("*Arcs\n1 2\n*Edges\n2 3", {("1", "2"), ("2", "3"), ("3", "2")}),
        ("*Edges\n2 3\n\n*Arcs\n% one way\n1 2", {("1", "2"), ("2", "3"), ("3", "2")}),
        ("*Arcs\n*Edges\n1 2", {("1", "2"), ("2", "1")}),
        ("*Arcslist\n1 2 3", {("1", "2"), ("1", "3")}),
        ("*Matrix\n0 1 0\n0 0 1\n0 0 0", {("1", "2"), ("2", "3")}),
    ],
)
def test_each_pajek_section_keeps_its_own_direction(read, sections, edges):
    graph = read("% three\n*Vertices 3\n" + sections)
    assert (list(graph), set(graph.to_directed().edges)) == (["1", "2", "3"], edges)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("<graphml><graph>", "as graphml"),
        ("graph [ node [ id 1 ] edge [ source 1 target 2 ] ]", "as gml"),
        ('graph [ node [ id 1 label "a" ] node [ id 2 label "a" ] ]', "2 vertices named 'a'"),
        ("graph [ node [ id 1 ] edge [ source 1 target 1 weight NAN ] ]", "not a number"),
        ("*Vertices 2\n*Arcs\n1 3", "line 3"),
        ("*Vertices 2\n*Arcs\n1 2 heavy", "line 3"),
        ("*Vertices 2\n*Arcs\n1", "line 3"),
        ('*Vertices 2\n1 "a"\n2 "a"', "2 vertices named 'a'"),
    ],
)
def test_a_broken_document_is_refused(refusal, text, cause):
    assert cause in refusal(text)


def test_a_named_format_is_obeyed(refusal):
    assert "as gml" in refusal("a b", format="gml")
