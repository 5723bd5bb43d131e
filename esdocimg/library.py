"""The Python API: one object with the command line's verbs."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, Unpack

from esdocimg import (
    containment,
    diffing,
    drawing,
    duplicates,
    environment,
    forms,
    ingest,
    reports,
    search,
    stacks,
    stores,
)
from esdocimg.errors import DamagedError, MissingIndexError, UsageError
from esdocimg.features.record import PAGE_PIXELS, QUERY_PIXELS
from esdocimg.filters import Filters, json_query, scope_of
from esdocimg.ingest.outcomes import Summary
from esdocimg.results import Checkup, Inspection, Status
from esdocimg.search.records import ColorHit, SearchResult, Signal
from esdocimg.stores import Connection, Layout, Location, Store
from esdocimg.stores.protocol import ColorFilter, Scope

if TYPE_CHECKING:
    from PIL.Image import Image

    from esdocimg.arrays import Rgb
    from esdocimg.containment.records import Occurrences
    from esdocimg.diffing.records import PageDiff
    from esdocimg.duplicates.records import Duplicates
    from esdocimg.forms import Entries, Extraction
    from esdocimg.ingest import NewDocument, Outcome, Progress
    from esdocimg.ingest.adding import Content
    from esdocimg.kibana import Installed
    from esdocimg.reading import Picture
    from esdocimg.runs import Run
    from esdocimg.stacks.records import SortedDocument
    from esdocimg.stacks.sheets import Stack

AnyPath = str | os.PathLike[str]
Paths = AnyPath | Iterable[AnyPath]
Tags = str | Iterable[str]


class Library:
    """The pages in one index of a store.

    `store` is a folder, `http(s)://…` for Elasticsearch or `opensearch+http(s)://…`. An argument that is left out comes
    from the ESDOCIMG_* variables, as on the command line. The store opens on first use, and only `index`, `add`,
    `setup` and a `copy` into it create it. Several threads may search at once.

    A picture is a path, a file's bytes, a Pillow image, or a grey, RGB or RGBA array. Failures raise UsageError,
    UnreadableError or StoreError.
    """

    def __init__(
        self, store: Location = None, *, index: str | None = None, connection: Connection | None = None
    ) -> None:
        settle = environment.resolve if connection is None else environment.located
        self._location, self._connection = settle(store, connection or Connection())
        self.index_name = index or environment.variable("index") or stores.DEFAULT_INDEX
        self._opener = partial(stores.open_store, self._location, index=self.index_name, connection=self._connection)
        self._store: Store | None = None
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[Callable[[], Library], tuple[()]]:
        """Another process gets a Library of its own on the same index."""
        return partial(Library, self._location, index=self.index_name, connection=self._connection), ()

    @property
    def store(self) -> Store:
        return self._open(create=False)

    @property
    def on_server(self) -> bool:
        return stores.is_server(self._location, self._connection)

    @property
    def on_opensearch(self) -> bool:
        return str(self._location).startswith("opensearch+")

    def _open(self, *, create: bool) -> Store:
        with self._lock:
            if self._store is None:
                self._store = self._opener(create=create)
            return self._store

    def _to_write(self, dry_run: bool) -> Store | None:
        """The store, made if need be. A dry run makes none."""
        try:
            return self._open(create=not dry_run)
        except MissingIndexError:
            if dry_run:
                return None
            raise

    def scope(self, filters: Filters) -> Scope:
        """The filters' Scope. A condition that the store refuses fails here, before any picture is looked at."""
        scope = scope_of(**filters)
        if scope.where:
            self.store.browse(Scope(where=scope.where), None, 1)
        return scope

    def _run(
        self,
        filters: Filters,
        password: str | None,
        workers: int | None,
        progress: Callable[[int, int], None] | None = None,
    ) -> Run:
        from esdocimg.runs import Run

        return Run(self.store, self._opener, self.scope(filters), password, workers, progress)

    def close(self) -> None:
        with self._lock:
            if self._store is not None:
                self._store.close()
                self._store = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def index(
        self,
        paths: Paths,
        *,
        tags: Tags = (),
        untag: Tags = (),
        fields: Mapping[str, object] | None = None,
        source: str | None = None,
        dry_run: bool = False,
        prune: bool = False,
        watch: threading.Event | None = None,
        password: str | None = None,
        store_locked: bool = False,
        follow_links: bool = False,
        workers: int | None = None,
        on_outcome: Callable[[Outcome], None] | None = None,
        on_progress: Callable[[Progress], None] | None = None,
    ) -> Summary:
        """Add files and folders, doing only what changed. A bad file is among the Summary's `failures`, not raised.

        With `watch`, it goes on following them until that event is set.
        """
        paths = ingest.stored_paths(paths)
        if watch is None:
            run = partial(ingest.index_paths, self._to_write(dry_run))
        elif dry_run or prune:
            raise UsageError("--watch cannot go with --dry-run or --prune. Run those once, without it.")
        else:
            run = partial(ingest.watch, self._open(create=True), stop=watch)
        outcomes = run(
            paths,
            tags=tags,
            untag=untag,
            fields=fields,
            source=_source(source),
            dry_run=dry_run,
            prune=prune,
            password=password,
            store_locked=store_locked,
            follow_links=follow_links,
            workers=workers,
            progress=on_progress,
        )
        return _summed(outcomes, on_outcome)

    def index_from(
        self,
        index: str,
        *,
        path_field: str | None = None,
        allow: Paths = (),
        content_field: str | None = None,
        name_field: str | None = None,
        copy_fields: str | Iterable[str] = (),
        query: str | Mapping[str, Any] | None = None,
        tags: Tags = (),
        untag: Tags = (),
        fields: Mapping[str, object] | None = None,
        source: str | None = None,
        dry_run: bool = False,
        prune: bool = False,
        password: str | None = None,
        store_locked: bool = False,
        workers: int | None = None,
        on_outcome: Callable[[Outcome], None] | None = None,
        on_progress: Callable[[Progress], None] | None = None,
    ) -> Summary:
        """Follow an index of your own on the store's server, which is only read, as `index` follows folders.

        Each document's file is at the path in `path_field`, below a folder in `allow`, or in `content_field` as Base64.
        It is stored under the document's `_id`, with the `copy_fields`.
        """
        from esdocimg.ingest.following import Feed, follow_index
        from esdocimg.ingest.settings import Settings
        from esdocimg.stores.keys import stored_path

        folders = [allow] if isinstance(allow, str | os.PathLike) else allow
        feed = Feed(
            path_field,
            content_field,
            tuple(Path(stored_path(folder)) for folder in folders),
            name_field,
            (copy_fields,) if isinstance(copy_fields, str) else tuple(copy_fields),
            None if query is None else json_query(query, "The query"),
        )
        settings = Settings.checked(
            tags, untag, fields, source, dry_run, prune, password, store_locked, workers=workers, progress=on_progress
        )
        with stores.open_foreign(self._location, self._connection, index) as foreign:
            return _summed(follow_index(self._to_write(dry_run), foreign, feed, settings), on_outcome)

    def add(
        self,
        file: Content | None = None,
        *,
        id: str,
        name: str | None = None,
        tags: Tags = (),
        untag: Tags = (),
        fields: Mapping[str, object] | None = None,
        password: str | None = None,
        store_locked: bool = False,
        workers: int | None = None,
    ) -> Outcome:
        """Store a path, bytes or a stream under your own id, in the place of any document that has it.

        Without `file`, the stored document gets `tags`, loses `untag`, and has `fields` set or, by None, taken away.
        A file that cannot be read raises UnreadableError, and a wrong id or field FieldError.
        """
        item: NewDocument = {"file": file, "id": id, "name": name, "tags": tags, "untag": untag, "fields": fields}
        if file is None:
            self._open(create=False)
        (outcome,) = self.add_all([item], password=password, store_locked=store_locked, workers=workers)
        if outcome.exception:
            raise outcome.exception
        return outcome

    def add_all(
        self,
        items: Iterable[NewDocument],
        *,
        dry_run: bool = False,
        password: str | None = None,
        store_locked: bool = False,
        workers: int | None = None,
        on_progress: Callable[[Progress], None] | None = None,
    ) -> Generator[Outcome, None, None]:
        """Do `add` with each dict of its arguments, lazily and on all cores. Nothing happens until it is iterated.

        Each item gets an Outcome, in order, once it is stored for good. A bad one is `failed`, not raised.
        """
        return ingest.add_documents(
            self._to_write(dry_run),
            items,
            dry_run=dry_run,
            password=password,
            store_locked=store_locked,
            workers=workers,
            progress=on_progress,
        )

    def remove(
        self,
        paths: Paths = (),
        *,
        ids: str | Iterable[str] = (),
        source: str | None = None,
        dry_run: bool = False,
        on_outcome: Callable[[Outcome], None] | None = None,
    ) -> Summary:
        """Take files, folders and documents out of the store. The files themselves are not touched."""
        return _summed(ingest.remove_files(self.store, paths, ids, source=_source(source), dry_run=dry_run), on_outcome)

    def copy(
        self,
        target: Library,
        *,
        dry_run: bool = False,
        on_outcome: Callable[[Outcome], None] | None = None,
        on_progress: Callable[[Progress], None] | None = None,
    ) -> Summary:
        """Give `target` the files that it lacks, and what is later of those that it has. It needs no originals."""
        outcomes = ingest.copy_store(self.store, target._to_write(dry_run), dry_run=dry_run, progress=on_progress)
        return _summed(outcomes, on_outcome)

    def search(
        self,
        picture: Picture,
        *,
        top: int = 5,
        by: Signal | None = None,
        min_color: float | None = None,
        compare: bool = True,
        text: bool = False,
        page: int = 1,
        password: str | None = None,
        **filters: Unpack[Filters],
    ) -> SearchResult:
        """Which stored page is this? Of a picture with several pages it takes just `page`.

        Only pages that pass the `filters` and reach a colour similarity of `min_color` are searched. Without
        `compare` it only finds the page, which is quicker. With `text`, a hit has the words within its corners.
        """
        return search.Query(top, self.scope(filters), by, min_color, password, compare, text).one_page(
            self.store, picture, page
        )

    def search_all(
        self,
        pictures: Iterable[Picture],
        *,
        top: int = 5,
        by: Signal | None = None,
        min_color: float | None = None,
        compare: bool = True,
        text: bool = False,
        password: str | None = None,
        workers: int | None = None,
        **filters: Unpack[Filters],
    ) -> Generator[SearchResult, None, None]:
        """Search for every page of every picture or folder, in order, on all cores. A bad one gets an `error`."""
        query = search.Query(top, self.scope(filters), by, min_color, password, compare, text)
        return search.search_all(self._run(filters, password, workers), query, ingest.pictures_in(pictures))

    def containing(
        self,
        picture: Picture,
        *,
        every_page: bool = False,
        page: int = 1,
        password: str | None = None,
        workers: int | None = None,
        on_progress: Callable[[int], None] | None = None,
        **filters: Unpack[Filters],
    ) -> Occurrences:
        """Every page that holds a stamp, logo, figure, blank form or passage, as it is found.

        `on_progress` gets the number of pages looked at. What it raises ends the work, as closing does.
        """
        from esdocimg.features.sizes import grey

        run = self._run(filters, password, workers)
        return containment.containing(run, grey(_read(picture, page, QUERY_PIXELS, password)), every_page, on_progress)

    def draw(self, picture: Picture, result: SearchResult, *, password: str | None = None) -> Image:
        """The picture beside the best page of its result, with its outline on the page."""
        from esdocimg.features.preview import page_picture

        pixels = _read(picture, result.query_page or 1, QUERY_PIXELS, password)
        best = self.store.fetch([hit.id for hit in result.hits[:1]], ("preview", "thumbnail"))
        return drawing.draw_result(pixels, result, page_picture(best[0].preview, best[0].thumbnail) if best else None)

    def colors(
        self,
        picture: Picture,
        *,
        features: str = "F7",
        threshold: float = 0.75,
        top: int | None = 20,
        page: int = 1,
        password: str | None = None,
        **filters: Unpack[Filters],
    ) -> Iterator[ColorHit]:
        """Pages whose Tanimoto similarity reaches `threshold`, most similar first; all of them if `top` is None."""
        from esdocimg.features.colors import color_key
        from esdocimg.search.query import check_color, check_top, color_hits

        check_color(threshold, features)
        if top is not None:
            check_top(top)
        store = self.store
        key = color_key(_read(picture, page, PAGE_PIXELS, password))
        return color_hits(store, store.by_color(scope_of(ColorFilter(key, threshold, features), **filters), top))

    @staticmethod
    def inspect(picture: Picture, *, page: int = 1, password: str | None = None) -> Inspection:
        """The symbol strings of a picture, straightened first, its colour key and its words. It needs no store."""
        import cv2

        from esdocimg.features.colors import color_key
        from esdocimg.features.strings import picture_strings
        from esdocimg.search.cascade import one_shot_words

        pixels = _read(picture, page, PAGE_PIXELS, password)
        grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
        return Inspection(*picture_strings(grey), color_key(pixels), one_shot_words(grey))

    @staticmethod
    def plot(picture: Picture, *, page: int = 1, password: str | None = None) -> Image:
        """The picture's traced lines, their ink profiles and the landmarks that give its symbols."""
        from PIL.Image import fromarray

        from esdocimg.features.plot import plot_strings

        return fromarray(plot_strings(_read(picture, page, PAGE_PIXELS, password)))

    @staticmethod
    def diff(
        original: Picture,
        copy: Picture,
        *,
        ignore: str | Iterable[str] = (),
        allow_extra: bool = False,
        draw: bool = False,
        password: str | None = None,
    ) -> Generator[PageDiff, None, None]:
        """What differs between each page of an original and its page in a copy. It needs no store.

        Each of `ignore` is a `PAGE:BOX` of the original. With `allow_extra`, a page that only the copy has `agrees`.
        """
        return diffing.diff(original, copy, password, draw, diffing.Ignored.parse(ignore), allow_extra)

    @staticmethod
    def write_redline(pages: Iterable[PageDiff], path: AnyPath, names: tuple[str, str] | None = None) -> None:
        """Write what `diff` gives with `draw=True` as one HTML file, under the `names` of the original and the copy."""
        reports.write_redline(pages, path, names)

    def sort(
        self,
        stack: Stack,
        *,
        entries: Entries = None,
        ignore: str | Iterable[str] = (),
        draw: bool = False,
        password: str | None = None,
        workers: int | None = None,
        on_progress: Callable[[int, int], None] | None = None,
        **filters: Unpack[Filters],
    ) -> Generator[SortedDocument, None, None]:
        """The stored documents in a picture or several, each once it is checked, and then the pages of none.

        `on_progress` gets the steps done and their total so far. What it raises ends the work, as closing does.
        """
        options = stacks.SortOptions(draw, diffing.Ignored.parse(ignore), forms.NamedEntries.parse(entries))
        return stacks.sort(self._run(filters, password, workers, on_progress), stack, options)

    @staticmethod
    def split(
        stack: Stack, documents: Sequence[SortedDocument], folder: AnyPath, *, password: str | None = None
    ) -> dict[Path, list[int]]:
        """Write a PDF for each document that `sort` gave, and one for the rest. Gives the stack's pages in each."""
        from esdocimg.outputs import make_folder, save_anew
        from esdocimg.splitting import split

        make_folder(Path(folder))
        with closing(split(stack, documents, password)) as parts:
            return {save_anew(part.content, Path(folder), part.name): part.stack_pages for part in parts}

    @staticmethod
    def write_csv(documents: Iterable[SortedDocument], path: AnyPath) -> None:
        """Write what `sort` gave, with a row for each page. It replaces only an earlier output."""
        from esdocimg.outputs import open_output
        from esdocimg.reports.spreadsheet import HEADER, to_csv

        with open_output(Path(path), HEADER) as file:
            file.write(to_csv(documents))

    def extract(
        self,
        pictures: Picture | Iterable[Picture],
        *,
        entries: Entries = None,
        draw: bool = False,
        password: str | None = None,
        workers: int | None = None,
        **filters: Unpack[Filters],
    ) -> Generator[Extraction, None, None]:
        """What was written on each page of some returned forms or folders of them, whose blanks are stored.

        `entries` names the boxes in place of the blank's own fields. With `draw`, each record has its `pictures`.
        """
        named, given = forms.NamedEntries.parse(entries), ingest.pictures_in(pictures)
        return forms.extract(self._run(filters, password, workers), given, named, draw)

    @staticmethod
    def write_entries(pages: Iterable[Extraction], path: AnyPath) -> None:
        """Write what `extract` gave as CSV, with a row for each form. It replaces only an earlier output."""
        from esdocimg.outputs import open_output
        from esdocimg.reports.spreadsheet import FORM_HEADER

        with open_output(Path(path), FORM_HEADER) as file:
            file.write(reports.forms_to_csv(pages))

    def duplicates(
        self,
        *,
        files: bool = False,
        loose: bool = False,
        password: str | None = None,
        workers: int | None = None,
        on_progress: Callable[[int, int], None] | None = None,
        **filters: Unpack[Filters],
    ) -> Duplicates:
        """Group the pages that are the same sheet, on all cores. With `files`, group whole files too.

        `on_progress` gets the steps done and their total.
        """
        return duplicates.find_duplicates(self._run(filters, password, workers, on_progress), loose, files)

    def write_report(
        self, found: Duplicates | Sequence[SortedDocument], path: AnyPath, *, password: str | None = None
    ) -> None:
        """Write what `duplicates` or `sort` gave to an HTML file. It replaces only an earlier output."""
        reports.write_report(self.store, found, path, password)

    def status(self) -> Status:
        return Status(**vars(self.store.totals()), place=self.store.place)

    def check(
        self,
        *,
        repair: bool = False,
        password: str | None = None,
        workers: int | None = None,
        on_progress: Callable[[Progress], None] | None = None,
    ) -> Checkup:
        """Read the whole store back. With `repair`, mend all that the store itself or the originals can give again."""
        from esdocimg.ingest.checking import check_files
        from esdocimg.ingest.settings import Settings

        settings = Settings.checked(password=password, workers=workers, progress=on_progress)
        if repair:
            self.close()
        faults = stores.check_structure(
            self._location, index=self.index_name, connection=self._connection, repair=repair
        )
        try:
            found = check_files(self.store, repair, settings)
        except DamagedError:
            if repair or not faults:
                raise
            found = Checkup(0, 0, ())  # The files cannot be listed until the faults are mended.
        return Checkup(found.files, found.pages, (*faults, *found.faults))

    def holds(self, **filters: Unpack[Filters]) -> bool:
        """Whether there is any page to search."""
        return bool(self.store.browse(scope_of(**filters), None, 1))

    def setup(self, layout: Layout | None = None, *, alias: str | None = None) -> list[str]:
        """Make the index if it is missing, and point `alias` at it. Gives a sentence for each step.

        An index that was copied from the alias's old one is first given what has changed there since.
        """
        from esdocimg.ingest.switching import catching_up

        moving = partial(catching_up, lambda name: self._opener(index=name))
        return stores.set_up(
            self._location,
            index=self.index_name,
            connection=self._connection,
            layout=layout,
            alias=alias,
            moving=moving,
        )

    def upgrade(self) -> list[str]:
        """Bring an index of an earlier format to this one, with all its pages. Gives a sentence for each step."""
        return stores.upgrade(self._location, index=self.index_name, connection=self._connection)

    def setup_kibana(
        self,
        url: str,
        *,
        index: str | None = None,
        space: str | None = None,
        replace: bool = False,
        page_url: str | None = None,
    ) -> Installed:
        """Import a data view, a saved search and a dashboard for this index, or for an alias given as `index`."""
        from esdocimg.kibana import Site, install_objects

        login = {name: getattr(self._connection, name) for name in ("api_key", "user", "password", "ca_file")}
        site = Site(self.on_opensearch, page_url)
        return install_objects(url, index or self.index_name, site, space=space, replace=replace, **login)

    def tear_down(self) -> list[str]:
        """Delete the index, with its pages and its template. Gives a sentence for each step."""
        self.close()
        return stores.tear_down(self._location, index=self.index_name, connection=self._connection)


def _source(source: str | None) -> str | None:
    return environment.variable("source") if source is None else source


def _summed(outcomes: Generator[Outcome, None, None], on_outcome: Callable[[Outcome], None] | None) -> Summary:
    summary = Summary()
    with closing(outcomes):  # Closing commits the files that are finished, also on Ctrl-C.
        for outcome in outcomes:
            summary.add(outcome)
            if on_outcome:
                on_outcome(outcome)
    return summary


def _read(picture: Picture, page: int, pixels: int, password: str | None) -> Rgb:
    from esdocimg.reading import read_page

    return read_page(picture, page, pixels, password=password)
