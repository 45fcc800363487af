"""A decoder that knows only what `layout_v1` says reads every published layout."""

import pytest

from flybridge.client import Decoder
from tests.rig import Rig

ROWS = 2  # of each repeated section, in a reply that is made up


@pytest.fixture(scope="module")
def conn():
    with Rig("Orbiter") as rig:
        yield rig.conn


def made_up(described):
    """A reply in which each value is different but for the sizes, and its sections as decoded."""
    cells = [row.split("\t") for row in described[1:]]
    sections = [row[1:5] for row in cells if row[0] == "#section"]
    fields = {name: [row[2] for row in cells if row[0] == name] for name, *_ in sections}
    sizes = {count[1:]: ROWS for _, count, _, _ in sections if count.startswith("@")}
    sizes |= {stride[1:]: len(fields[name]) for name, _, stride, _ in sections if stride[0] == "@"}
    reply, expected = [], {}
    for name, count, _, _ in sections:
        rows = []
        for _ in range(int(count) if count.isdigit() else ROWS):
            pairs = [(f, sizes.get(f, 100 + len(reply) + i)) for i, f in enumerate(fields[name])]
            reply += [value for _, value in pairs]
            rows.append(dict(pairs))
        expected[name] = rows[0] if count == "1" else rows
    return reply, expected


def test_every_layout_of_numbers_is_read_back(conn):
    rows = [row.split("\t") for row in conn.bridge.layouts_v1()]
    names = [row[0] for row in rows if row[4] not in ("text", "history")]
    assert len(names) > 25
    for name in names:
        reply, expected = made_up(conn.bridge.layout_v1(name))
        assert Decoder.from_server(conn, name)(reply) == expected, name


@pytest.mark.parametrize(
    ("layout", "call", "arguments"),
    [
        ("bits_v1", "bits_v1", ("attitude_v1.motifs",)),
        ("clock_v1", "clock_v1", ()),
        ("events_v2", "poll_events_v2", (0, 0)),
        ("manifest_v1", "manifest_v1", ()),
        ("vessels_v1", "vessels_v1", ()),
    ],
)
def test_a_table_is_read_as_its_own_column_names_say(conn, layout, call, arguments):
    _, names, *rows = reply = getattr(conn.bridge, call)(*arguments)
    decoded = Decoder.from_server(conn, layout)(reply)
    assert int(decoded["header"]["n"]) == len(rows) > 0
    assert decoded["columns"] == [
        dict(zip(names.split("\t"), row.split("\t"), strict=True)) for row in rows
    ]


def test_the_registries_describe_themselves(conn):
    bridge = conn.bridge
    sets = Decoder.from_server(conn, "bit_sets_v1")(bridge.bit_sets_v1())["rows"]
    assert {"name": "contact_v1.sources", "owner": "Telemetry", "bits": "3"} in sets
    describe = Decoder.from_server(conn, "layout_v1")
    for row in Decoder.from_server(conn, "layouts_v1")(bridge.layouts_v1())["rows"]:
        described = describe(bridge.layout_v1(row["name"]))
        assert len(described["fields"]) == int(row["fields"])
        assert len(described["sections"]) == int(described["header"]["sections"])


@pytest.mark.parametrize("reply", [[], ["protocol=1", "too\tshort"]])
def test_what_is_not_the_table_is_refused(conn, reply):
    with pytest.raises(ValueError, match="do not fit the layout clock_v1"):
        Decoder.from_server(conn, "clock_v1")(reply)
