"""Say which stored documents a stack holds, and compare each of their pages, on all cores."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import groupby
from typing import NamedTuple

from PIL import Image

from esdocimg.diffing.candidates import Sighting
from esdocimg.diffing.checking import check
from esdocimg.diffing.pages import FULL_PIXELS
from esdocimg.diffing.pairing import Paired, Partner, Request, look, pair
from esdocimg.drawing.comparisons import draw_comparison, jpeg
from esdocimg.errors import UnreadableError
from esdocimg.features.preview import page_picture
from esdocimg.features.record import QUERY_PIXELS
from esdocimg.registration.outlines import as_corners
from esdocimg.stacks.records import SortedDocument, SortedPage
from esdocimg.stacks.sheets import Sheet, SheetReader, Stack, sheets_of
from esdocimg.stores import keys
from esdocimg.stores.originals import Originals
from esdocimg.stores.protocol import PARTS, Scope, Store
from esdocimg.workers import ordered_map

GLIMPSE_PIXELS = 400_000
UNREADABLE = "it cannot be read: "
NOT_LAID = "the copy cannot be laid on the page"
GONE = "the page has left the store"
BESIDE = "it lies beside a stored page in the same picture"


@dataclass(frozen=True)
class Sorting:
    opener: Callable[[], Store]
    """It must pickle: each worker opens the store for itself."""
    scope: Scope
    draw: bool
    password: str | None = field(repr=False)

    def worker(self) -> _Worker:
        return _Worker(self)


class _Check(NamedTuple):
    page: SortedPage
    """As far as it is known before any comparison."""
    sheet: Sheet
    partner: Partner | None


class _Worker:
    def __init__(self, sorting: Sorting) -> None:
        self._sorting, self._store = sorting, sorting.opener()
        self._sheets, self._originals = SheetReader(sorting.password), Originals(self._store, sorting.password)

    def look(self, task: tuple[Sheet, Request]) -> Iterator[list[Sighting] | None]:
        """For a blank page it yields None, which is not passed on."""
        sheet, asked = task
        yield look(self._store, self._sorting.scope, self._sheets.read(sheet, QUERY_PIXELS), asked.among)

    def check(self, task: _Check) -> Iterator[tuple[SortedPage, bool] | None]:
        """The page's record, and whether its sheet holds other print too."""
        page, sheet, partner = task
        if not (partner and page.id):
            yield replace(page, drawing=jpeg(Image.fromarray(self._sheets.read(sheet, GLIMPSE_PIXELS)))), False
            return
        stored = next(iter(self._store.fetch([page.id], PARTS)), None)
        if stored is None:
            yield replace(page, reason=GONE), False
            return
        original = self._originals.read(stored, FULL_PIXELS)
        yield None
        ours = page_picture(stored.preview, stored.thumbnail) if original is None else original
        theirs = self._sheets.read(sheet, FULL_PIXELS)
        bare = partial(self._originals.read, stored, FULL_PIXELS, empty_fields=False)
        found, outline, more = check(ours, bare, stored.spots, theirs, partner, coloured=original is not None)
        page = replace(page, checked="preview" if original is None else "original", reason=NOT_LAID)
        if found and outline is not None:
            page = replace(page, verdict=found.verdict, differences=found.differences, reason=found.reason)
            drawing = jpeg(draw_comparison(found)) if self._sorting.draw and found.verdict != "same" else None
            page = replace(page, outline=as_corners(outline), drawing=drawing)
        yield page, more


def sort(
    store: Store, sorting: Sorting, stack: Stack, workers: int | None, progress: Callable[[int, int], None] | None
) -> Generator[SortedDocument, None, None]:
    """The documents in the order of the stack, each once it is compared; then the unknown pages, then the blank."""
    with sheets_of(stack, sorting.password) as sheets:
        yield from _SortRun(store, sorting, sheets, workers, progress).documents()


class _SortRun:
    def __init__(
        self,
        store: Store,
        sorting: Sorting,
        sheets: list[Sheet],
        workers: int | None,
        progress: Callable[[int, int], None] | None,
    ) -> None:
        self._store, self._sorting, self._workers, self._progress = store, sorting, workers, progress
        self._sheets = dict(enumerate(sheets, 1))
        self._done, self._total = 0, 2 * len(sheets)
        self._reasons: dict[int, str] = {}
        """For the sheets that cannot be read, and those that hold more than was found on them."""

    def documents(self) -> Iterator[SortedDocument]:
        pairing = pair(self._store, len(self._sheets), self._look_at)
        plans = [self._plan(copy) for copy in pairing.copies]
        left = self._sheets.keys() - {page.stack_page for plan in plans for page, _ in plan}
        tasks = [_Check(page, self._sheets[seen.sheet], seen) for plan in plans for page, seen in plan if seen]
        self._total = self._done + len(tasks)
        with closing(self._checked(tasks)) as checked:
            for copy, plan in zip(pairing.copies, plans, strict=True):
                pages = tuple(next(checked) if partner else page for page, partner in plan)
                for stored in self._store.fetch([keys.page_id(copy.file, min(copy.partners))]):
                    yield SortedDocument(stored.path, pages, stored.source, stored.document, stored.fields)
                    break
                else:
                    left |= {page.stack_page for page in pages if page.stack_page}
        yield from self._unknown((left - pairing.blank) | self._reasons.keys(), pairing.blank)
        if blank := sorted(left & pairing.blank):
            yield SortedDocument(None, tuple(SortedPage(None, number, "extra", blank=True) for number in blank))

    def _plan(self, copy: Paired) -> list[tuple[SortedPage, Partner | None]]:
        """Each page, with its partner if they are yet to be compared. Until then it is `unsure`."""
        plan: list[tuple[SortedPage, Partner | None]] = []
        for number in range(1, copy.pages + 1):
            page = SortedPage(number, None, "missing", blank=number in copy.blank, id=keys.page_id(copy.file, number))
            if (partner := copy.partners.get(number)) is None:
                plan.append((page, None))
            elif page.blank:
                plan.append((replace(page, stack_page=partner.sheet, verdict="same"), None))
            else:
                for each in (partner, *(again for repeated, again in copy.repeats if repeated == number)):
                    plan.append(
                        (replace(page, stack_page=each.sheet, verdict="unsure", repeated=each is not partner), each)
                    )
        return plan

    def _unknown(self, numbers: set[int], blank: set[int]) -> Iterator[SortedDocument]:
        """One for each run of them, which blank backs do not end."""
        pages = {number: SortedPage(None, number, "extra", reason=self._reasons.get(number)) for number in numbers}
        if self._sorting.draw:
            self._total += len(pages)
            tasks = [_Check(page, self._sheets[number], None) for number, page in pages.items()]
            pages = dict(zip(pages, self._checked(tasks), strict=True))
        for unknown, run in groupby(sorted(self._sheets.keys() - blank), numbers.__contains__):
            if unknown:
                yield SortedDocument(None, tuple(pages[number] for number in run))

    def _look_at(self, looks: list[Request]) -> Iterator[list[Sighting] | None]:
        self._total = self._done + len(looks) + len(self._sheets)
        tasks = [(self._sheets[each.sheet], each) for each in looks]
        with closing(ordered_map(self._sorting.worker, _Worker.look, tasks, self._workers)) as answers:
            for (_, asked), values in answers:
                try:
                    sightings = next(iter(list(values)), None)
                except UnreadableError as error:
                    sightings, self._reasons[asked.sheet] = [], self._failure(error)
                self._advance()
                yield sightings

    def _checked(self, tasks: list[_Check]) -> Generator[SortedPage, None, None]:
        with closing(ordered_map(self._sorting.worker, _Worker.check, tasks, self._workers)) as answers:
            for task, values in answers:
                try:
                    [(page, more)] = values
                except UnreadableError as error:
                    page, more = replace(task.page, reason=self._failure(error)), False
                if more and page.stack_page:
                    self._reasons[page.stack_page] = BESIDE
                self._advance()
                yield page

    def _failure(self, error: UnreadableError) -> str:
        self._store.browse(Scope(), None, 1)  # Raises if a silent server, and not the page, was at fault.
        return f"{UNREADABLE}{error}"

    def _advance(self) -> None:
        self._done += 1
        if self._progress:
            self._progress(self._done, self._total)
