"""The page around the figures. Every function here takes plain text, and escapes it."""

from __future__ import annotations

import json
import logging
import shutil
from collections.abc import Callable, Iterable, Mapping, Sequence
from html import escape
from importlib.util import find_spec
from itertools import repeat
from pathlib import Path
from typing import NewType, TypeAlias

from flybridge.core.errors import FlybridgeError
from flybridge.core.files import replacing
from flybridge.flightlog.folders import unwritable
from flybridge.report.plots import Plot

log = logging.getLogger("flybridge")

Html = NewType("Html", str)
Cell: TypeAlias = tuple[str, float | None]  # its text, and the number that it is sorted by

FILE_NAME = "report.html"
FORMAT_VERSION = 1

_LONGEST_TEXT = 2000  # characters of any one name or message
# The page can load nothing and send nothing. Plotly's 3D code compiles functions as it runs.
_POLICY = (
    "default-src 'none'; script-src 'unsafe-inline' 'unsafe-eval'; style-src 'unsafe-inline'; "
    "img-src data: blob:"
)


def _text(text: object) -> str:
    whole = str(text)
    return escape(whole if len(whole) <= _LONGEST_TEXT else whole[:_LONGEST_TEXT] + "…")


def heading(title: str, badge: str, success: bool | None, level: int = 1) -> Html:
    tone = {True: "good", False: "bad", None: "plain"}[success]
    shown = f'<span class="badge {tone}">{_text(badge)}</span>' if badge else ""
    return Html(f'<div class="head"><h{level}>{_text(title)}</h{level}>{shown}</div>')


def paragraph(text: str, style: str = "") -> Html:
    return Html(f'<p class="{style}">{_text(text)}</p>' if text else "")


def with_moment(text: str, link: str, time: float) -> Html:
    """A leading paragraph that ends in a link to that time [s] on the timeline."""
    return Html(f'<p class="lead">{_text(text)} <a href="#t={time:.2f}">{_text(link)}</a></p>')


def command(introduction: str, text: str) -> Html:
    shown = f'<div class="command"><code>{_exact(text)}</code><button>Copy</button></div>'
    return Html(paragraph(introduction) + shown * bool(text))


def _exact(command: str) -> str:
    """Never shortened. A browser would read a plain carriage return as a line feed."""
    return escape(command).replace("\r", "&#13;")


def notes(sentences: Iterable[str]) -> Html:
    items = "".join(f"<li>{_text(each)}</li>" for each in sentences)
    return Html(f'<ul class="notes">{items}</ul>' if items else "")


def cards(figures: Mapping[str, str]) -> Html:
    each = (f"<div><dt>{_text(k)}</dt><dd>{_text(v)}</dd></div>" for k, v in figures.items())
    return Html(f'<dl class="cards">{"".join(each)}</dl>')


def table(head: Sequence[str], rows: Iterable[Sequence[object]], style: str = "listing") -> Html:
    """In a listing, the last column takes all the room."""

    def line(tag: str, cells: Sequence[object]) -> str:
        return f"<tr>{''.join(f'<{tag}>{_text(cell)}</{tag}>' for cell in cells)}</tr>"

    body = "".join(line("td", row) for row in rows)
    top = line("th", head) if head else ""
    return Html(
        f'<div class="sheet"><table class="{style}">{top}{body}</table></div>' if body else ""
    )


def sortable(head: Sequence[str], rows: Sequence[Sequence[Cell]], commands: Sequence[str]) -> Html:
    """A click on a heading sorts it, and a click on a row shows its command, if there are any."""

    def cell(shown: str, number: float | None) -> str:
        key = "" if number is None else f' data-number="{number}"'
        return f"<td{key}>{_text(shown)}</td>"

    def line(cells: Sequence[Cell], command: str) -> str:
        more = f' tabindex="0" data-command="{_exact(command)}"' * bool(command)
        return f"<tr{more}>{''.join(cell(*each) for each in cells)}</tr>"

    top = "".join(f"<th><button>{_text(name)}</button></th>" for name in head)
    body = "".join(map(line, rows, commands or repeat("")))
    whole = f'<table class="sortable"><thead><tr>{top}</tr></thead><tbody>{body}</tbody></table>'
    return Html(f'<div class="runs"><div class="sheet">{whole}</div></div>' if body else "")


def row(plots: Iterable[Plot]) -> Html:
    """Side by side, where there is room."""
    figures = "".join(map(_figure, plots))
    return Html(f'<div class="row">{figures}</div>' if figures else "")


def section(title: str, *content: Html) -> Html:
    """Nothing, without content."""
    body = "".join(content)
    return Html(f"<section><h2>{_text(title)}</h2>{body}</section>" if body else "")


def _figure(plot: Plot) -> str:
    content = json.dumps({"data": plot.data, "layout": plot.layout}, allow_nan=False)
    inert = content.replace("<", "\\u003c")  # so that no text in it can end its element
    title = f"<h3>{_text(plot.title)}</h3>" if plot.title else ""
    return (
        f"<figure><figcaption>{title}{paragraph(plot.caption)}</figcaption>"
        f'<div class="plot" id="{plot.key}" style="height:{plot.height}px"></div>'
        f'<script type="application/json">{inert}</script></figure>'
    )


def write_beside(source: Path, write: Callable[[Path, Path], None]) -> Path | None:
    """The report that comes with a log or a table. Trouble with it must not lose their result."""
    try:
        write(source, report := source.with_name(FILE_NAME))
    except Exception as error:
        cause = str(error) if isinstance(error, FlybridgeError) else repr(error)
        log.error("no report was written: %s", cause)
        return None
    return report


def write_page(path: Path, title: str, content: Iterable[Html]) -> None:
    here = Path(__file__).parent
    top = (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f'<meta name="generator" content="flybridge report {FORMAT_VERSION}">'
        f'<link rel="icon" href="data:,"><title>{_text(title)}</title>'
        f"<style>{(here / 'page.css').read_text(encoding='utf-8')}</style></head>\n"
        "<body><main>"
    )
    # Piece by piece: fresh memory for the whole page would cost more than writing it does.
    try:
        with replacing(path) as file, _plotly().open("rb") as script:
            file.writelines(each.encode(errors="replace") for each in (top, *content))
            file.write(b"</main>\n<script>")
            shutil.copyfileobj(script, file)
            file.write(b"</script><script>" + (here / "page.js").read_bytes())
            file.write(b"</script></body></html>\n")
    except OSError as error:
        raise unwritable(path, error) from error


def _plotly() -> Path:
    """The JavaScript that the package ships. Its Python would take too long to import."""
    spec = find_spec("plotly")
    if spec is None or spec.origin is None:
        raise FlybridgeError("A report needs the package plotly: pip install plotly")
    return Path(spec.origin).parent / "package_data" / "plotly.min.js"
