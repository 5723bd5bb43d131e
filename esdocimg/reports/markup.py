"""The parts of an HTML report. A report is one file, which has no script and loads nothing."""

from __future__ import annotations

import base64
from collections.abc import Iterable, Sequence
from html import escape
from pathlib import PureWindowsPath

from esdocimg.comparison.records import KINDS, Difference
from esdocimg.outputs import MARK
from esdocimg.text import plain

_STYLE = """<style>
:root { color-scheme: light dark; font: 16px/1.45 system-ui, sans-serif; }
body { max-width: 90rem; margin: 2rem auto; padding: 0 1rem; }
section { margin: 2rem 0; border-top: 1px solid #8886; content-visibility: auto; contain-intrinsic-size: auto 30rem; }
h3 { font-size: 1.1rem; }
.pages { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(24rem, 100%), 1fr)); gap: 1.25rem; }
figure { margin: 0 0 1rem; }
img { max-width: 100%; border: 1px solid #8886; box-sizing: border-box; }
.pages img { max-height: 40rem; }
table { border-collapse: collapse; margin: 1rem 0; }
th, td { padding: 0.3rem 1.25rem 0.3rem 0; border-bottom: 1px solid #8883; text-align: left; vertical-align: top; }
bdi { overflow-wrap: anywhere; }
small { display: block; opacity: 0.75; font-weight: normal; }
.changed { color: light-dark(#d1242f, #ff7b72); }
.incomplete, .unsure, .unclear, .unknown { color: light-dark(#9a5c00, #e3b341); }
.complete { color: light-dark(#0f7b3f, #56d364); }
</style>
"""


def head(title: str) -> str:
    return f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="generator" content="{MARK}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>{title}</title>
{_STYLE}<h1>{title}</h1>
"""


def text(words: str) -> str:
    return f"<bdi>{escape(plain(words))}</bdi>"


def file_name(path: str) -> str:
    return text(PureWindowsPath(path).name)  # It splits at both kinds of slash.


def figure(jpeg: bytes, caption: str) -> str:
    source = "data:image/jpeg;base64," + base64.b64encode(jpeg).decode()
    return f'<figure><img alt="" src="{source}"><figcaption>{caption}</figcaption></figure>\n'


def table(header: Iterable[str], rows: Iterable[Iterable[str]]) -> str:
    """The cells are HTML."""
    lines = [f"<tr>{''.join(f'<th>{cell}</th>' for cell in header)}</tr>\n"]
    lines += [f"<tr>{''.join(f'<td>{cell}</td>' for cell in row)}</tr>\n" for row in rows]
    return f"<table>\n{''.join(lines)}</table>\n"


def differences(found: Sequence[Difference]) -> str:
    """A list, numbered as in a drawing."""
    items = (f'<li><span class="{each.kind}">{KINDS[each.kind]}</span> {text(each.wording())}</li>\n' for each in found)
    return f"<ol>\n{''.join(items)}</ol>\n"
