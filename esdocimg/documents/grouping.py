"""Seek every page's twin on all cores, and gather the links into groups."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, field

from esdocimg.documents.records import Duplicates, Group, Twin
from esdocimg.documents.twins import Link, Seeker
from esdocimg.errors import UnreadableError
from esdocimg.stores.protocol import Scope, Store, StoredPage
from esdocimg.workers import ordered_map

BATCH = 1000


@dataclass(frozen=True)
class Search:
    opener: Callable[[], Store]
    """It must pickle: each worker opens the store for itself."""
    scope: Scope
    loose: bool
    password: str | None = field(repr=False)

    def seeker(self) -> Seeker:
        return Seeker(self.opener(), self.scope, self.loose, self.password)


def find_duplicates(
    store: Store, search: Search, workers: int | None, progress: Callable[[int, int], None] | None
) -> Duplicates:
    ids = _page_ids(store, search.scope)
    links: dict[str, Link] = {}
    causes: dict[str, str] = {}
    with closing(ordered_map(search.seeker, Seeker.link, ids, workers)) as answers:
        for done, (page_id, found) in enumerate(answers, 1):
            try:
                for link in found:
                    links[page_id] = link
            except UnreadableError as error:  # The worker crashed or hung.
                store.browse(Scope(), None, 1)  # Raises if a silent server, and not the page, was at fault.
                causes[page_id] = str(error)
            if progress:
                progress(done, len(ids))
    near = 0 if search.loose else sum(link.verdict in ("marked", "unsure") for link in links.values())
    failures = tuple((page.path, f"page {page.page}: {causes[page.id]}") for page in _fetched(store, list(causes)))
    return Duplicates(_groups(store, links, search.loose), len(ids), near, failures)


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


def _groups(store: Store, links: dict[str, Link], loose: bool) -> tuple[Group, ...]:
    found = families(links, loose)
    pages = {page.id: page for page in _fetched(store, [name for family in found for name in family])}

    def twin(name: str, link: Link) -> Twin:
        return Twin(pages[name].path, pages[name].page, name, pages[name].source, link.checked, link.verdict)

    groups = []
    for head, *rest in found:
        others = sorted((twin(name, links[name]) for name in rest if name in pages), key=_order)
        if head in pages and others:
            groups.append(Group((twin(head, Link()), *others)))
    return tuple(sorted(groups, key=lambda group: _order(group.pages[0])))


def _order(twin: Twin) -> tuple[str, int, str]:
    return twin.path, twin.page, twin.source


def _page_ids(store: Store, scope: Scope) -> list[str]:
    ids = store.browse(scope, None, BATCH)
    while ids and (more := store.browse(scope, ids[-1], BATCH)):
        ids += more
    return ids


def _fetched(store: Store, ids: list[str]) -> Iterator[StoredPage]:
    for start in range(0, len(ids), BATCH):
        yield from store.fetch(ids[start : start + BATCH])
