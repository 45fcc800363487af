from scripts.reference import FOLDER, pages


def test_the_reference_is_not_stale():
    written = {path.name: path.read_text(encoding="utf-8") for path in FOLDER.iterdir()}
    assert written == pages(), "run: python -m scripts.reference"
