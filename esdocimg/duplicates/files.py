"""From the links between pages to groups of files: copies, marked copies, parts and versions.

Files of the same print stand together as one. Those are joined where they are versions of each other. A part is then
hung on one file that holds it, so that a page which two contracts share never joins them.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from esdocimg.duplicates.links import Link
from esdocimg.duplicates.records import FileGroup, RelatedFile, Relation
from esdocimg.duplicates.shingles import Shingles
from esdocimg.duplicates.versions import ShingledPage, versions
from esdocimg.stores.protocol import StoredPage
from esdocimg.text import natural

ShinglesOf = Callable[[list[StoredPage]], Iterable[list[Shingles]]]
"""For a page of each of many files, the shingles of all the file's pages."""


class _Print(NamedTuple):
    """What is known of one page that is not blank."""

    page: StoredPage
    sheet: str
    """The page at the end of its links, whatever their verdicts."""
    exact: str
    """And at the end of those that say `same`."""
    unsure: bool
    marked: bool
    sharpness: float


@dataclass(eq=False)
class _Content:
    """The files that are equal byte for byte."""

    files: list[StoredPage]
    """A page of each, the plainest name first."""
    prints: list[_Print]

    @cached_property
    def sheets(self) -> Counter[str]:
        return Counter(each.sheet for each in self.prints)

    def merit(self) -> tuple[object, ...]:
        """Least for the likeliest original."""
        marked, unsure = (sum(getattr(each, name) for each in self.prints) for name in ("marked", "unsure"))
        return marked, unsure, -round(sum(each.sharpness for each in self.prints), 2), _plainness(self.files[0])


def file_groups(
    contents: Sequence[list[list[StoredPage]]], links: dict[str, Link], loose: bool, shingles_of: ShinglesOf
) -> tuple[FileGroup, ...]:
    """For each content, `contents` has the pages of each of its files. `links` are of the first file's pages."""
    prints = _prints(links, {page.id: page for files in contents for page in files[0]})
    by_print: dict[object, list[_Content]] = defaultdict(list)
    for files in contents:
        own = [prints[page.id] for page in files[0] if page.id in prints]
        content = _Content(sorted((pages[0] for pages in files), key=_plainness), own)
        by_print[tuple(sorted(content.sheets.elements())) or content].append(content)
    alike = {same[0]: same for same in (sorted(each, key=_Content.merit) for each in by_print.values())}
    heads = sorted((head for head in alike if head.prints), key=lambda head: natural(head.files[0].path))

    families = {head: [head] for head in alike}
    for first, second in _versions(heads, prints, links, shingles_of):
        if families[first] is not families[second]:
            families |= dict.fromkeys(joined := families[first] + families[second], joined)
    parts = defaultdict(list)
    for part, holder in _parts(heads):
        if len(families[part]) == 1:
            parts[holder].append(part)
            del families[part]

    def members(head: _Content, relation: Relation, of: _Content | None) -> Iterator[RelatedFile]:
        for content in alike[head]:
            yield _related(content, relation, of) if content is head else _as_copy(content, head, loose)
            yield from (_file(page, "copy", content.files[0].path) for page in content.files[1:])
        for part in parts[head]:
            yield from members(part, "part", head)

    groups = []
    for family in {id(family): family for family in families.values()}.values():
        original, *rest = sorted(family, key=lambda head: natural(head.files[0].path))
        found = [*members(original, "original", None)]
        for head in rest:
            found += members(head, "part" if head.sheets < original.sheets else "version", original)
        if len(found) > 1:
            groups.append(FileGroup(tuple(found)))
    return tuple(sorted(groups, key=lambda group: natural(group.files[0].path)))


def _prints(links: dict[str, Link], pages: dict[str, StoredPage]) -> dict[str, _Print]:
    """Links lead to sharper pages, so those are settled first."""
    found: dict[str, _Print] = {}
    marked = set()
    for name in sorted(links, key=lambda name: (-links[name].sharpness, name)):
        link = links[name]
        own = _Print(pages[name], name, name, False, False, link.sharpness)
        if twin := found.get(link.twin or ""):
            exact = twin.exact if link.verdict == "same" else name
            own = own._replace(sheet=twin.sheet, exact=exact, unsure=twin.unsure or link.verdict == "unsure")
            if link.verdict == "marked":
                marked.add(twin.exact if link.swapped else name)
        found[name] = own
    return {name: each._replace(marked=each.exact in marked) for name, each in found.items()}


def _versions(
    heads: list[_Content], prints: dict[str, _Print], links: dict[str, Link], shingles_of: ShinglesOf
) -> Iterator[tuple[_Content, _Content]]:
    if len(heads) < 2:
        return
    near: dict[str, set[str]] = defaultdict(set)
    for name, link in links.items():
        near[prints[name].sheet] |= {prints[other].sheet for other in link.unlike if other in prints}
    read = zip(heads, shingles_of([head.prints[0].page for head in heads]), strict=True)
    files = {
        head: [
            ShingledPage(each.sheet, frozenset(near[each.sheet]), shingles[each.page.page - 1]) for each in head.prints
        ]
        for head, shingles in read
        if len(shingles) == head.files[0].pages
    }
    order = list(files)
    for first, second in ((order[one], order[other]) for one, other in versions(list(files.values()))):
        if not (first.sheets < second.sheets or second.sheets < first.sheets):
            yield first, second


def _parts(heads: list[_Content]) -> Iterator[tuple[_Content, _Content]]:
    """Each part with the longest file that holds it, which is itself a part of none."""
    holders = defaultdict(list)
    for head in sorted(heads, key=lambda head: -len(head.prints)):
        for sheet in head.sheets:
            holders[sheet].append(head)
    for head in heads:
        rarest = min((holders[sheet] for sheet in head.sheets), key=len)
        if holder := next((other for other in rarest if head.sheets < other.sheets), None):
            yield head, holder


def _as_copy(content: _Content, of: _Content, loose: bool) -> RelatedFile:
    """What was not seen to be the same is called a copy only in a loose search."""
    _, marked, unsure = _compared(content, of)
    return _related(content, "version" if unsure and not loose else "marked" if marked else "copy", of)


def _related(content: _Content, relation: Relation, of: _Content | None) -> RelatedFile:
    page = content.files[0]
    return _file(page, relation, of.files[0].path, *_compared(content, of)) if of else _file(page, relation, None)


def _compared(content: _Content, of: _Content) -> tuple[tuple[int, ...], ...]:
    """The numbers of its pages that the other lacks, has with other marks, and may or may not have."""
    exact, theirs = {each.exact for each in of.prints}, {each.sheet: each for each in of.prints}
    kinds: tuple[list[int], ...] = [], [], []
    lacked, marked, unsure = kinds
    for own in content.prints:
        if own.exact not in exact:
            other = theirs.get(own.sheet)
            (lacked if other is None else unsure if own.unsure or other.unsure else marked).append(own.page.page)
    return tuple(map(tuple, kinds))


def _file(page: StoredPage, relation: Relation, of: str | None, *pages: tuple[int, ...]) -> RelatedFile:
    lacked, marked, unsure = pages or ((), (), ())
    return RelatedFile(page.path, relation, of, lacked, marked, unsure, page.pages, page.id, page.source, page.document)


def _plainness(page: StoredPage) -> tuple[int, str, str]:
    """`terms.pdf` comes before `terms (copy).pdf`."""
    return len(page.path), page.path, page.id
