import hashlib
import sys

import pytest

from tests.rig import Rig


@pytest.fixture(scope="module")
def conn():
    with Rig("Hopper") as rig:
        yield rig.conn


def test_assemblies_and_types_are_those_of_the_plugins(conn):
    discovery = conn.discovery
    names = [row.split("\t")[0] for row in discovery.list_assemblies("IDENT, .bridge")]
    assert names == ["flybridge.services.bridge", "flybridge.services.ident"]
    assert discovery.list_assemblies("*") == discovery.list_assemblies("")
    assert "SpaceCenter.Vessel" in discovery.search_types("space", "vessel", 0)
    assert len(discovery.search_types("", "", 0)) == 50
    assert len(discovery.search_types("", "", 3)) == 3
    assert discovery.type_hierarchy("", "Vessel")[0] == "base\tSpaceCenter.Vessel"


def test_members_are_described(conn):
    assert conn.discovery.describe_member("ident", "Ident", "VesselIds") == [
        "method\tIdent\tpublic\tstatic\tstring\tSpaceCenter.Vessel? vessel\t\t0\t"
    ]
    (name,) = conn.discovery.describe_member("", "SpaceCenter.Vessel", "Name")
    assert name.split("\t")[:7:3] == ["property", "instance", "get set"]
    rows = conn.bridge.describe_type("ident", "Ident")
    assert rows[0] == "assembly\tflybridge.services.ident\t2.1.0.0"
    assert {"property\tAvailable\tbool get", "method\tPing\tstatic public string ()"} <= set(rows)


def test_the_fingerprint_hashes_the_signatures(conn):
    lines = [
        "method:PartFlightId:string (SpaceCenter.Part?)",
        "method:PartFlightIds:list<string> (list<SpaceCenter.Part>)",
        "method:Ping:string ()",
        "method:VesselFlightIds:list<string> (SpaceCenter.Vessel?)",
        "method:VesselIds:string (SpaceCenter.Vessel?)",
        "property:Available:bool get",
    ]
    digest = hashlib.sha256("\n".join(lines).encode()).hexdigest()
    assert conn.discovery.runtime_type_fingerprint("", "Ident") == f"count=6;sha={digest}"


def test_the_vessels_modules_are_counted(conn):
    legs = conn.space_center.active_vessel.parts.legs
    assert conn.discovery.find_part_modules("wheelbase") == [
        f"ModuleWheelBase\tflybridge.sim\t{len(legs)}\t{legs[0].part.title}"
    ]
    assert conn.discovery.describe_member("sim", "ModuleGimbal", "limiter")


@pytest.mark.parametrize(("assembly", "name"), [("os", "environ"), ("", "this"), ("", "Runtime")])
def test_nothing_else_of_the_process_is_revealed_or_imported(conn, assembly, name):
    discovery, modules = conn.discovery, set(sys.modules)
    assert discovery.describe_member(assembly, name, "get") == []
    assert discovery.type_hierarchy(assembly, name) == []
    assert discovery.describe_member("", "Bridge", "_runtime") == []
    assert discovery.runtime_type_fingerprint(assembly, name) == "error\ttype not found"
    (error,) = conn.bridge.describe_type(assembly, name)
    assert error.startswith("error\tno loaded assembly" if assembly else "error\ttype not found in")
    assert set(sys.modules) == modules
