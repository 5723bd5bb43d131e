"""Seek every page's twin on all cores, and gather the links into groups. Equal files are looked at only once."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from esdocimg.duplicates.files import file_groups
from esdocimg.duplicates.links import Link, Seeker
from esdocimg.duplicates.records import Duplicates, Group, Twin
from esdocimg.duplicates.shingles import Shingler, Shingles
from esdocimg.errors import UnreadableError
from esdocimg.stores import keys
from esdocimg.stores.protocol import Scope, Store, StoredPage
from esdocimg.workers import ordered_map

BATCH = 1000

Content = list[list[StoredPage]]
"""The pages of each file that has one content, by the order of the files' keys."""


@dataclass(frozen=True)
class Search:
    opener: Callable[[], Store]
    """It must pickle: each worker opens the store for itself."""
    scope: Scope
    loose: bool
    files: bool
    password: str | None = field(repr=False)

    def seeker(self) -> Seeker:
        return Seeker(self.opener(), self.scope, self.loose or self.files, self.password)

    def shingler(self) -> Shingler:
        return Shingler(self.opener(), self.password)


def find_duplicates(
    store: Store, search: Search, workers: int | None, progress: Callable[[int, int], None] | None
) -> Duplicates:
    contents = _contents(store, search.scope)
    copies = {pages[0].id: pages for files in contents for pages in zip(*files, strict=True)}
    firsts = {page.id: name for name, pages in copies.items() for page in pages}
    work = _Work(store, workers, progress, len(copies) + search.files * len(contents))
    links: dict[str, Link] = {}
    tasks = [(pages[0], [page.id for page in pages]) for pages in copies.values()]
    for name, found in zip(copies, work.map(search.seeker, Seeker.link, tasks), strict=True):
        if found or copies[name][0] in work.failures:
            links[name] = link = found[-1] if found else Link()
            link.twin, link.unlike = firsts.get(link.twin or ""), [firsts.get(each, each) for each in link.unlike]
    blank = sum(len(pages) for name, pages in copies.items() if name not in links)
    near = sum(len(copies[name]) for name, link in links.items() if link.verdict in ("marked", "unsure"))
    related = file_groups(contents, links, search.loose, partial(_shingles, work, search)) if search.files else None
    work.finish()
    return Duplicates(
        groups=_groups(copies, links, search.loose),
        pages=len(firsts),
        near=0 if search.loose else near,
        failures=tuple((page.path, f"page {page.page}: {cause}") for page, cause in work.failures.items()),
        file_groups=related,
        files=sum(map(len, contents)),
        blank=blank,
        searched=_in_words(store, search.scope),
    )


@dataclass
class _Work:
    store: Store
    workers: int | None
    progress: Callable[[int, int], None] | None
    total: int
    done: int = 0
    failures: dict[StoredPage, str] = field(default_factory=dict)

    def map(
        self, setup: Callable[[], Any], work: Callable[..., Iterator[Any]], tasks: Sequence[tuple[StoredPage, Any]]
    ) -> Iterator[list[Any]]:
        """What the work yields for each task, up to any failure. That is put down to the task's page."""
        with closing(ordered_map(setup, work, (item for _, item in tasks), self.workers)) as answers:
            for (page, _), (_, values) in zip(tasks, answers, strict=True):
                found: list[Any] = []
                try:
                    found += values
                except UnreadableError as error:  # The worker crashed or hung.
                    self.store.browse(Scope(), None, 1)  # Raises if a silent server, and not the page, was at fault.
                    self.failures[page] = str(error)
                self.done += 1
                if self.progress:
                    self.progress(self.done, self.total)
                yield found

    def finish(self) -> None:
        if self.progress and self.done < self.total:
            self.progress(self.total, self.total)


def _shingles(work: _Work, search: Search, pages: list[StoredPage]) -> Iterator[list[Shingles]]:
    return work.map(search.shingler, Shingler.pages, [(page, page) for page in pages])


def _contents(store: Store, scope: Scope) -> list[Content]:
    """Of two equally sharp pages the one with the lower id is linked to, so the first file stands for all."""
    files = defaultdict(list)
    ids = store.browse(scope, None, BATCH)
    while ids:
        for page in store.fetch(ids):
            files[keys.content_of(page.id)].append(page)
        ids = store.browse(scope, ids[-1], BATCH)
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
            twins.append(Twin(first.path, first.page, first.id, first.source, link.checked, link.verdict))
            twins += [Twin(page.path, page.page, page.id, page.source, "content", "same") for page in rest]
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
