import json

import pytest

from tests.model.golden import OPERATIONS, PATH, VERSION, plain

GOLDEN = json.loads(PATH.read_text(encoding="utf-8"))


def leaves(value, path=""):
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(item, f"{path}/{key}")
    else:
        yield path, value


def test_the_file_covers_every_operation():
    assert GOLDEN["version"] == VERSION
    assert {case["operation"] for case in GOLDEN["cases"]} == set(OPERATIONS)


@pytest.mark.parametrize("case", GOLDEN["cases"], ids=lambda case: case["operation"])
def test_the_law_replays(case):
    found = dict(leaves(plain(OPERATIONS[case["operation"]](**case["inputs"]))))
    expected = dict(leaves(case["outputs"]))
    assert found.keys() == expected.keys()
    for path, value in expected.items():
        wanted = pytest.approx(value, rel=1e-7, abs=1e-9) if isinstance(value, float) else value
        assert found[path] == wanted, path
