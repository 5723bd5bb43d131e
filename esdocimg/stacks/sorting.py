"""Say which stored documents a stack holds, and compare each of their pages, on all cores."""

from __future__ import annotations

from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import groupby
from typing import NamedTuple

from PIL import Image

from esdocimg.comparison.pages import FULL_PIXELS
from esdocimg.diffing.candidates import Candidate
from esdocimg.diffing.checking import check
from esdocimg.diffing.ignoring import Ignored
from esdocimg.diffing.pairing import Paired, Partner, Request, look, pair
from esdocimg.drawing.comparisons import draw_comparison, jpeg
from esdocimg.errors import UnreadableError
from esdocimg.features.record import QUERY_PIXELS
from esdocimg.forms.ink import Dropout
from esdocimg.forms.naming import NamedEntries
from esdocimg.registration.outlines import as_corners
from esdocimg.runs import Run
from esdocimg.stacks.records import SortedDocument, SortedPage
from esdocimg.stacks.sheets import Sheet, SheetReader, Stack, sheets_of
from esdocimg.stores import keys
from esdocimg.stores.originals import Originals
from esdocimg.stores.protocol import PARTS

GLIMPSE_PIXELS = 400_000
UNREADABLE = "it cannot be read: "
UNREGISTERED = "the copy cannot be laid on the page"
GONE = "the page has left the store"
BESIDE = "it lies beside a stored page in the same picture"


class SortOptions(NamedTuple):
    draw: bool
    ignored: Ignored
    entries: NamedEntries


class _Check(NamedTuple):
    page: SortedPage
    """As far as it is known before any comparison."""
    sheet: Sheet
    partner: Partner | None


class _Worker:
    def __init__(self, options: SortOptions, run: Run) -> None:
        self._options, self._store, self._scope = options, run.store, run.scope
        self._sheets, self._originals = SheetReader(run.password), Originals(run.store, run.password)

    def look(self, task: tuple[Sheet, Request]) -> Iterator[list[Candidate] | None]:
        """For a blank page it yields None, which is not passed on."""
        sheet, asked = task
        yield look(self._store, self._scope, self._sheets.read(sheet, QUERY_PIXELS), asked.among)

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
        original = self._options.entries.blank(self._originals.page(stored, FULL_PIXELS), stored.path, stored.page)
        yield None
        checked = check(
            original, stored.spots, self._sheets.page(sheet), partner, self._options.ignored.on(stored.page)
        )
        page = replace(page, checked="original" if original.coloured else "preview", reason=UNREGISTERED)
        if checked:
            found = checked.comparison
            page = replace(page, verdict=found.verdict, differences=found.differences, reason=found.reason)
            drawing = jpeg(draw_comparison(found)) if self._options.draw and found.verdict != "same" else None
            entries = (
                Dropout(found, original.structure.millimetres).entries(original.entries) if original.entries else ()
            )
            page = replace(page, outline=as_corners(checked.outline), entries=entries, drawing=drawing)
        yield page, bool(checked and checked.more)


def sort(run: Run, stack: Stack, options: SortOptions) -> Generator[SortedDocument, None, None]:
    """The documents in the order of the stack, each once it is compared; then the unknown pages, then the blank."""
    with sheets_of(stack, run.password) as sheets:
        yield from _Sorter(run, sheets, options).documents()


class _Sorter:
    def __init__(self, run: Run, sheets: list[Sheet], options: SortOptions) -> None:
        self._run, self._store, self._options = run, run.store, options
        self._sheets = dict(enumerate(sheets, 1))
        self._reasons: dict[int, str] = {}
        """For the sheets that cannot be read, and those that hold more than was found on them."""

    def documents(self) -> Iterator[SortedDocument]:
        pairing = pair(self._store, len(self._sheets), self._look_at)
        firsts = self._store.fetch([keys.page_id(copy.file, min(copy.partners)) for copy in pairing.copies])
        self._options.entries.check({page.path: page.pages for page in firsts})
        plans = [self._plan(copy) for copy in pairing.copies]
        left = self._sheets.keys() - {page.stack_page for plan in plans for page, _ in plan}
        tasks = [_Check(page, self._sheets[seen.sheet], seen) for plan in plans for page, seen in plan if seen]
        self._run.total = self._run.done + len(tasks)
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
        if self._options.draw:
            self._run.total += len(pages)
            tasks = [_Check(page, self._sheets[number], None) for number, page in pages.items()]
            pages = dict(zip(pages, self._checked(tasks), strict=True))
        for unknown, run in groupby(sorted(self._sheets.keys() - blank), numbers.__contains__):
            if unknown:
                yield SortedDocument(None, tuple(pages[number] for number in run))

    def _look_at(self, looks: list[Request]) -> Iterator[list[Candidate] | None]:
        self._run.total = self._run.done + len(looks) + len(self._sheets)
        tasks = [(self._sheets[each.sheet], each) for each in looks]
        with closing(self._run.map(partial(_Worker, self._options), _Worker.look, tasks)) as answers:
            for (_, asked), values in answers:
                candidates = next(iter(list(values)), None)
                if isinstance(candidates, UnreadableError):
                    candidates, self._reasons[asked.sheet] = [], f"{UNREADABLE}{candidates}"
                yield candidates

    def _checked(self, tasks: list[_Check]) -> Generator[SortedPage, None, None]:
        with closing(self._run.map(partial(_Worker, self._options), _Worker.check, tasks)) as answers:
            for task, [answer] in answers:
                if isinstance(answer, UnreadableError):
                    answer = replace(task.page, reason=f"{UNREADABLE}{answer}"), False
                page, more = answer
                if more and page.stack_page:
                    self._reasons[page.stack_page] = BESIDE
                yield page
