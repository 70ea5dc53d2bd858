import pytest

from pabm import InputError
from pabm.data.importers.joined import read_network
from pabm.data.importers.options import ImportOptions
from tests.support.tables import read, said, write

GEXF = """<?xml version="1.0" encoding="UTF-8"?>
<gexf xmlns="http://www.gexf.net/1.3" xmlns:viz="http://www.gexf.net/1.3/viz" version="1.3"><graph>
<attributes class="node"><attribute id="0" title="gender" type="string"/></attributes>
<nodes><node id="a"><attvalues><attvalue for="0" value="F"/></attvalues><viz:size value="1"/></node>
<node id="b"/><node id="c"/><node id="d"/></nodes>
<edges><edge source="a" target="b" weight="2"/>
<edge source="b" target="c" weight="1"/></edges></graph></gexf>"""
GRAPHML = """<graphml xmlns="http://graphml.graphdrawing.org/xmlns">
<key id="n" for="node" attr.name="name" attr.type="string"/><graph edgedefault="directed">
<node id="n0"><data key="n">a</data></node><node id="n1"><data key="n">b</data></node>
<node id="n2"><data key="n">c</data></node><node id="n3"><data key="n">d</data></node>
<edge source="n0" target="n1"/><edge source="n1" target="n0"/>
<edge source="n1" target="n2"/></graph></graphml>"""
GML = """graph [ node [ id 0 name "a" ] node [ id 1 name "b" ] node [ id 2 name "c" ] node [ id 3 name "d" ]
edge [ source 0 target 1 ] edge [ source 0 target 1 ] edge [ source 1 target 2 ] ]"""


def pairs(reading):
    return {"".join(sorted([edge.source, edge.target])): edge.weight for edge in reading.edges.itertuples()}


@pytest.mark.parametrize(
    ("name", "text", "agents"),
    [
        ("x.gexf", GEXF, "abcd"),
        ("x.graphml", GRAPHML, "abcd"),
        ("x.gml", GML, "abcd"),
        ("matrix.csv", ",a,b,c,d\na,0,2,0,0\nb,2,0,1,0\nc,0,1,0,0\nd,0,0,0,0", "abcd"),
        ("x.csv", "To;From;Weight\nb;a;0,5\na;b;1,5\nc;b;1\nc;c;4\nTotal;;7", "abc"),
        ("no header.csv", "a,b\nb,a\nb,c", "abc"),
        ("x.txt", "# made up\na b 2\nb c 1", "abc"),
    ],
    ids=lambda value: value[:12],
)
def test_one_network_in_every_format(tmp_path, name, text, agents):
    reading = read_network(write(tmp_path, text, name), ImportOptions(kind="network"))
    assert pairs(reading) == {"ab": 2, "bc": 1}
    assert "".join(sorted(reading.agents["agent"])) == agents


def test_the_ends_among_unnamed_columns(tmp_path):
    reading = read(tmp_path, "1,1,2,30\n1,2,3,12\n2,3,1,8\n3,2,1,45", "network")
    assert pairs(reading) == {"12": 2, "23": 1, "13": 1}
    assert "'column 2' and 'column 3'" in said(reading)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (GEXF[:300], "not valid"),
        ('<!DOCTYPE g [<!ENTITY a "b">]>' + GRAPHML, "entities"),
        ("graph [ ]", "no edges"),
    ],
    ids=["cut short", "entities", "empty"],
)
def test_bad_graph_files(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read_network(write(tmp_path, text, "x.gml"), ImportOptions(kind="network"))


MATRIX = ["0,2,0,0", "2,0,1,0", "0,1,0,0", "0,0,0,0"]


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        (MATRIX, {"12": 2, "23": 1}),
        (["a,b,c,d", *MATRIX], {"ab": 2, "bc": 1}),
        (["0,1,2,3", *MATRIX], {"01": 2, "12": 1}),
        ([",V1,V2,V3,V4", *map(",".join, zip("5678", MATRIX, strict=True))], {"56": 2, "67": 1}),
    ],
)
def test_a_matrix_without_the_same_labels_on_both_sides(tmp_path, rows, expected):
    reading = read(tmp_path, "\n".join(rows), "network")
    assert (pairs(reading), len(reading.agents)) == (expected, 4)
