"""From the links between pages to groups of files: copies, marked copies, parts and versions.

Files of the same print stand together as one. Those are joined where they are versions of each other. A part is then
hung on one file that holds it, so that a page which two contracts share never joins them.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property

from esdocimg.duplicates.holdings import Holdings
from esdocimg.duplicates.keeping import Advice, HeldFile, PagePrint, advise, differing_pages
from esdocimg.duplicates.links import Link
from esdocimg.duplicates.records import FileGroup, RelatedFile
from esdocimg.duplicates.shingles import Shingles
from esdocimg.duplicates.versions import ShingledPage, versions
from esdocimg.stores.protocol import StoredPage
from esdocimg.text import natural

ShinglesOf = Callable[[list[StoredPage]], Iterable[list[Shingles]]]
"""For a page of each of many files, the shingles of all the file's pages."""
HoldingsOf = Callable[[list[StoredPage]], Iterable[Holdings]]


@dataclass(eq=False)
class _Content:
    """The files that are equal byte for byte."""

    files: list[StoredPage]
    """A page of each."""
    prints: list[PagePrint]

    @cached_property
    def sheets(self) -> Counter[str]:
        return Counter(each.sheet for each in self.prints)


def file_groups(
    contents: Sequence[list[list[StoredPage]]], links: dict[str, Link], shingles_of: ShinglesOf, holdings_of: HoldingsOf
) -> tuple[FileGroup, ...]:
    """For each content, `contents` has the pages of each of its files. `links` are of the first file's pages."""
    prints = _prints(links, {page.id: page for files in contents for page in files[0]})
    by_print: dict[object, list[_Content]] = defaultdict(list)
    for files in contents:
        content = _Content([pages[0] for pages in files], [prints[page.id] for page in files[0] if page.id in prints])
        by_print[tuple(sorted(content.sheets.elements())) or content].append(content)
    alike = {
        max(same, key=lambda each: sum(page.sharpness for page in each.prints)): same for same in by_print.values()
    }
    heads = sorted((head for head in alike if head.prints), key=lambda head: natural(head.files[0].path))

    families = {head: [head] for head in alike}
    for first, second in _versions(heads, prints, links, shingles_of):
        if families[first] is not families[second]:
            families |= dict.fromkeys(joined := families[first] + families[second], joined)
    for part, holder in _parts(heads):
        if len(families[part]) == 1:
            (family := families[holder]).append(part)
            families[part] = family
    related = [
        family
        for family in {id(family): family for family in families.values()}.values()
        if sum(len(content.files) for head in family for content in alike[head]) > 1
    ]
    pages = [page for family in related for head in family for content in alike[head] for page in content.files]
    holdings = dict(zip(pages, holdings_of(pages), strict=True))
    here = {page.source for page, each in holdings.items() if each.real_path}
    holdings |= {
        page: Holdings("unseen") for page in pages if page.source not in here
    }  # They may be another machine's.

    def held(head: _Content) -> list[HeldFile]:
        files = (HeldFile(page, content.prints, holdings[page]) for content in alike[head] for page in content.files)
        return sorted(files, key=HeldFile.merit)

    groups = (_group({head: held(head) for head in family}, links) for family in related)
    return tuple(sorted(groups, key=lambda group: natural(group.files[0].path)))


def _group(family: dict[_Content, list[HeldFile]], links: dict[str, Link]) -> FileGroup:
    """The original is the oldest version that is still there. A part follows the longest file that holds it."""

    def age(head: _Content) -> tuple[object, ...]:
        best = family[head][0]
        dates = [each.holdings.modified for each in family[head] if each.holdings.modified]
        return best.holdings.state != "intact", min(dates, default=0), natural(best.page.path)

    holders = dict(_parts(list(family)))
    original, *versions = sorted((head for head in family if head not in holders), key=age)
    found: list[Advice] = []
    for head in (original, *versions):
        best = family[head][0]
        if head is original:
            found += advise(family[head], Advice(best, "original", None, True, "it is the original"))
        else:
            found += advise(family[head], Advice(best, "version", family[original][0], True, "it has print of its own"))
        for part in sorted((each for each in holders if holders[each] is head), key=age):
            found += advise(
                family[part], Advice(family[part][0], "part", best, True, "it is a selection of pages of its own")
            )
    return FileGroup(tuple(_related(each, links) for each in found))


def _related(advice: Advice, links: dict[str, Link]) -> RelatedFile:
    file, other = advice.file, advice.of
    page, own, (lacked, marked, unsure) = file.page, file.holdings, differing_pages(file, other or file)
    return RelatedFile(
        path=page.path,
        relation=advice.relation,
        of=other.page.path if other else None,
        keep=advice.keep,
        reason=advice.reason,
        modified=None
        if own.modified is None
        else datetime.fromtimestamp(own.modified, UTC).isoformat(timespec="seconds"),
        bytes=own.size,
        pages_differing=lacked,
        pages_marked=marked,
        pages_unsure=unsure,
        counterparts=_counterparts(file, other, links) if other else (),
        pages=page.pages,
        id=page.id,
        source=page.source,
        document=page.document,
    )


def _counterparts(file: HeldFile, other: HeldFile, links: dict[str, Link]) -> tuple[int | None, ...]:
    """For each page of a file, the other's that it is, or was compared with, or that lies in the same gap."""
    by_sheet = {each.sheet: each.page.page for each in reversed(other.prints)}
    by_id = {each.page.id: each.page.page for each in other.prints}
    reverse = {name: each.page.page for each in other.prints for name in links[each.page.id].unlike}
    known: dict[int, int | None] = {}
    for each in file.prints:
        unlike = (by_id[name] for name in links[each.page.id].unlike if name in by_id)
        known[each.page.page] = by_sheet.get(each.sheet) or next(unlike, None) or reverse.get(each.page.id)
    free, before, found = set(range(1, other.page.pages + 1)) - {*known.values()}, 0, []
    for number in range(1, file.page.pages + 1):
        found.append(own := known.get(number) or (before + 1 if before + 1 in free else None))
        before = own or before
    return tuple(found)


def _prints(links: dict[str, Link], pages: dict[str, StoredPage]) -> dict[str, PagePrint]:
    """Links lead to sharper pages, so those are settled first."""
    found: dict[str, PagePrint] = {}
    marked = set()
    for name in sorted(links, key=lambda name: (-links[name].sharpness, name)):
        link = links[name]
        own = PagePrint(pages[name], name, name, False, False, link.sharpness)
        if twin := found.get(link.twin or ""):
            exact = twin.exact if link.verdict == "same" else name
            own = own._replace(sheet=twin.sheet, exact=exact, unsure=twin.unsure or link.verdict == "unsure")
            if link.verdict == "marked":
                marked.add(twin.exact if link.swapped else name)
        found[name] = own
    return {name: each._replace(marked=each.exact in marked) for name, each in found.items()}


def _versions(
    heads: list[_Content], prints: dict[str, PagePrint], links: dict[str, Link], shingles_of: ShinglesOf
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
