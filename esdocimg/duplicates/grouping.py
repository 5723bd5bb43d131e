"""Find every page's twin on all cores, and gather the links into groups. Equal files are looked at only once."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from itertools import starmap

from esdocimg.duplicates.files import file_groups
from esdocimg.duplicates.holdings import Holdings, Inspector
from esdocimg.duplicates.links import Link, Linker
from esdocimg.duplicates.records import Duplicates, Group, Twin
from esdocimg.duplicates.shingles import Shingler, Shingles
from esdocimg.errors import UnreadableError
from esdocimg.runs import Run, Value
from esdocimg.stores import keys
from esdocimg.stores.listing import page_batches
from esdocimg.stores.protocol import Scope, Store, StoredPage

Content = list[list[StoredPage]]
"""The pages of each file that has one content, by the order of the files' keys."""


def find_duplicates(run: Run, loose: bool, files: bool) -> Duplicates:
    """The groups of pages that are the same sheet and, with `files`, of related files."""
    contents = _contents(run.store, run.scope)
    copies = {pages[0].id: pages for each in contents for pages in zip(*each, strict=True)}
    firsts = {page.id: name for name, pages in copies.items() for page in pages}
    failures: dict[StoredPage, UnreadableError] = {}

    def gathered(page: StoredPage, values: Iterator[Value | UnreadableError]) -> list[Value]:
        found = list(values)
        if found and isinstance(found[-1], UnreadableError):
            failures[page] = found[-1]
        return [each for each in found if not isinstance(each, UnreadableError)]

    def shingles(pages: list[StoredPage]) -> Iterator[list[Shingles]]:
        with closing(run.map(Shingler, Shingler.pages, pages)) as answers:
            yield from starmap(gathered, answers)

    def holdings(pages: list[StoredPage]) -> Iterator[Holdings]:
        run.total += len(pages)
        with closing(run.map(Inspector, Inspector.holdings, pages)) as answers:
            yield from (next(iter(gathered(*answer)), Holdings("unseen")) for answer in answers)

    run.total, links = len(copies) + files * len(contents), dict[str, Link]()
    tasks = ([page.id for page in pages] for pages in copies.values())
    with closing(run.map(partial(Linker, loose or files), Linker.link, tasks)) as answers:
        for (name, *_), values in answers:
            if (found := gathered(copies[name][0], values)) or copies[name][0] in failures:
                links[name] = link = found[-1] if found else Link()
                link.twin, link.unlike = firsts.get(link.twin or ""), [firsts.get(each, each) for each in link.unlike]
    related = file_groups(contents, links, shingles, holdings) if files else None
    if run.progress and run.done < run.total:
        run.progress(run.total, run.total)
    near = sum(len(copies[name]) for name, link in links.items() if link.verdict in ("marked", "unsure"))
    return Duplicates(
        groups=_groups(copies, links, loose),
        pages=len(firsts),
        near=0 if loose else near,
        failures=tuple((page.path, f"page {page.page}: {cause}") for page, cause in failures.items()),
        file_groups=related,
        files=sum(map(len, contents)),
        blank=sum(len(pages) for name, pages in copies.items() if name not in links),
        searched=_in_words(run.store, run.scope),
    )


def _contents(store: Store, scope: Scope) -> list[Content]:
    """Of two equally sharp pages the one with the lower id is linked to, so the first file stands for all."""
    files = defaultdict(list)
    for ids in page_batches(store, scope):
        for page in store.fetch(ids):
            files[keys.content_of(page.id)].append(page)
    digests = {keys.content_key(file): file.digest for file in store.files(None, scope.under) if file.complete}
    contents = defaultdict(list)
    for key in sorted(files):
        contents[digests.get(key, key), *(page.page for page in files[key])].append(files[key])
    return sorted(contents.values(), key=lambda content: content[0][0].path)


def families(links: dict[str, Link], loose: bool) -> list[list[str]]:
    """The pages that links lead to one sharpest page, which comes first.

    No link leads on through a page that was itself joined in doubt, and no page joins one that it proved unlike.
    """
    kept = {name: link for name, link in links.items() if link.twin and (loose or link.verdict == "same")}
    doubtful = {name for name, link in kept.items() if link.verdict != "same"}
    followers = defaultdict(list)
    for name, link in kept.items():
        if link.twin not in doubtful:
            followers[link.twin].append(name)
    followed = {name for names in followers.values() for name in names}
    heads = [name for name in followers if name and name not in followed]
    found = []
    for head in heads:  # Both lists grow meanwhile.
        family, members = [head], {head}
        for member in family:
            for name in sorted(followers.get(member, ())):
                if members.isdisjoint(links[name].unlike):
                    family.append(name)
                    members.add(name)
                else:
                    heads.append(name)
        if len(family) > 1:
            found.append(family)
    return found


def _groups(copies: dict[str, tuple[StoredPage, ...]], links: dict[str, Link], loose: bool) -> tuple[Group, ...]:
    found = families(links, loose)
    found += [[name] for name in links.keys() - {name for family in found for name in family} if len(copies[name]) > 1]
    groups = []
    for family in found:
        twins: list[Twin] = []
        for name in family:
            link = links[name] if twins else Link()
            first, *rest = sorted(copies[name], key=lambda page: (len(page.path), page.path))
            twins.append(Twin.of(first, checked=link.checked, verdict=link.verdict))
            twins += [Twin.of(page, checked="content", verdict="same") for page in rest]
        groups.append(Group((twins[0], *sorted(twins[1:], key=_order))))
    return tuple(sorted(groups, key=lambda group: _order(group.pages[0])))


def _order(twin: Twin) -> tuple[str, int, str]:
    return twin.path, twin.page, twin.source


def _in_words(store: Store, scope: Scope) -> str:
    filters = [f"under {scope.under}"] if scope.under is not None else []
    filters += [f"tagged {tag}" for tag in scope.tags]
    filters += [f"where {each.name}{each.operator}{each.value}" for each in scope.where]
    filters += [f"among {len(scope.ids):,} given ids"] if scope.ids is not None else []
    filters += [f"passing {scope.filter}"] if scope.filter else []
    return ", ".join([store.place, *filters])
