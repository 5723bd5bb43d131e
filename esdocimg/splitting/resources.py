"""Find the resources that pages draw with, and drop all others.

Writers often give every page, form and pattern the resources of the whole file. qpdf's own pruning looks only at fonts
and XObjects, and not into patterns, soft masks, annotations or Type 3 fonts.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from pikepdf import Dictionary, Name, Pdf, Stream, String, parse_content_stream

from esdocimg.splitting.objects import dictionaries, entry, identity, listed

_NAMING = {
    "Do": ("/XObject", 0),
    "Tf": ("/Font", 0),
    "gs": ("/ExtGState", 0),
    "sh": ("/Shading", 0),
    "cs": ("/ColorSpace", 0),
    "CS": ("/ColorSpace", 0),
    "scn": ("/Pattern", -1),
    "SCN": ("/Pattern", -1),
    "BDC": ("/Properties", -1),
    "DP": ("/Properties", -1),
}
"""The operators that name a resource, with its category and the operand that names it."""
_SHOWING = ("Tj", "TJ", "'", '"')
_OPERATORS = " ".join([*_NAMING, *_SHOWING, "q", "Q", "BI", "ID", "EI"])
_DEFAULT_COLORS = ("/DefaultGray", "/DefaultRGB", "/DefaultCMYK")

Scope = tuple[Any, ...]
"""The objects in whose /Resources a name is looked up, from the content's own outwards to the page."""


class ResourceUse:
    """Follows all that some pages draw, and notes what each page, form, pattern and Type 3 font names."""

    def __init__(self, pdf: Pdf, pages: list[Any]) -> None:
        self._pdf = pdf
        self._named: dict[Any, dict[str, dict[str, Any]]] = defaultdict(lambda: defaultdict(dict))
        self._glyphs: dict[Any, dict[str, Any]] = defaultdict(dict)
        for page in pages:
            self._seen: set[tuple[Any, ...]] = set()
            self._pending: list[tuple[Any, Scope, Any]] = []
            self._draw(page, (), None)
            for appearance in _appearances(page):
                self._draw(appearance, (page,), None)
            while self._pending:
                self._follow(*self._pending.pop())

    def prune(self, holder: Any) -> None:
        """Leave a dictionary or stream only the resources and glyphs that were drawn. What is never drawn has none."""
        if isinstance(entry(holder, "/Resources"), Dictionary) or _is_type3(holder):
            named = self._named[identity(holder)]
            holder.Resources = Dictionary({category: Dictionary(each) for category, each in named.items()})
        if _is_type3(holder):
            holder.CharProcs = Dictionary(self._glyphs[identity(holder)])

    def _draw(self, content: Any, outer: Scope, font: Any) -> None:
        """`font` is the one that is current as the content begins."""
        key = identity(content), identity(font), *map(identity, outer[:1])
        if key not in self._seen:
            self._seen.add(key)
            self._pending.append((content, (content, *outer), font))

    def _follow(self, content: Any, scope: Scope, font: Any) -> None:
        saved_fonts: list[Any] = []
        shown: set[tuple[Any, int]] = set()
        for name in _DEFAULT_COLORS:
            self._use(scope, "/ColorSpace", Name(name))
        for instruction in parse_content_stream(content, _OPERATORS):
            operator, operands = str(instruction.operator), list(instruction.operands)
            if operator == "q":
                saved_fonts.append(font)
            elif operator == "Q":
                font = saved_fonts.pop() if saved_fonts else font
            elif operator in _NAMING and operands:
                category, at = _NAMING[operator]
                used = self._use(scope, category, operands[at])
                font = self._enter(used, scope, used if operator == "Tf" else font)
            elif operator in _SHOWING and operands and _is_type3(font):
                strings = (bytes(each) for each in listed(operands[-1]) if isinstance(each, String))
                if codes := {(font.objgen, code) for code in b"".join(strings)} - shown:
                    shown |= codes
                    self._show(font, {code for _, code in codes}, scope)
            elif operator == "INLINE IMAGE":
                self._enter(instruction.operands[0].obj, scope, font)

    def _use(self, scope: Scope, category: str, name: Any) -> Any:
        """The resource of that name. Viewers look further out where a form lacks it, as old writers expect."""
        if not isinstance(name, Name):
            return None
        key = bytes(name).decode(errors="surrogateescape")
        for at, holder in enumerate(scope):
            resources = entry(holder, "/Resources", category)
            if (found := entry(resources, key)) is not None:
                if isinstance(found, Dictionary) and not found.is_indirect:
                    found = resources[key] = self._pdf.make_indirect(found)
                # PDFium loads a font once, with the resources of the first page that it meets it on.
                for keeper in (holder, *filter(_is_type3, scope[:at])):
                    self._named[identity(keeper)][category][key] = found
                return found
        return None

    def _enter(self, used: Any, scope: Scope, font: Any) -> Any:
        """Follow what a resource draws in its turn. Gives the font that is current afterwards."""
        for space in listed(entry(used, "/ColorSpace")):
            self._use(scope, "/ColorSpace", space)
        if isinstance(used, Stream) and (entry(used, "/Subtype") == Name.Form or entry(used, "/PatternType") == 1):
            self._draw(used, scope, font)
        for state in (used, entry(used, "/ExtGState")):
            if isinstance(mask := entry(state, "/SMask", "/G"), Stream):
                self._draw(mask, scope, font)
        return next(iter(dictionaries(entry(used, "/Font"))), font)

    def _show(self, font: Any, codes: set[int], scope: Scope) -> None:
        """Note glyphs of a Type 3 font. They may be any drawing, such as a signature."""
        for code, name in _differences(font).items():
            if code in codes and isinstance(glyph := entry(font, "/CharProcs", name), Stream):
                self._glyphs[font.objgen][name] = glyph
                self._draw(glyph, (font, *scope), None)


def _is_type3(font: Any) -> bool:
    return isinstance(entry(font, "/CharProcs"), Dictionary)


def _differences(font: Any) -> dict[int, str]:
    names, code = {}, 0
    for item in listed(entry(font, "/Encoding", "/Differences")):
        if isinstance(item, Name):
            names[code] = bytes(item).decode(errors="surrogateescape")
            code += 1
        elif isinstance(item, int):
            code = item
    return names


def _appearances(page: Any) -> Iterator[Any]:
    """The streams that a page's annotations may show, in any state, and the icons of its buttons."""
    for annotation in dictionaries(entry(page, "/Annots")):
        for path in (("/AP", "/N"), ("/AP", "/R"), ("/AP", "/D"), ("/MK", "/I"), ("/MK", "/RI"), ("/MK", "/IX")):
            found = entry(annotation, *path)
            states = [each for _, each in found.items()] if isinstance(found, Dictionary) else [found]
            yield from (each for each in states if isinstance(each, Stream))
