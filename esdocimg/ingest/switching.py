"""Move an alias to a copy of its index without losing what was written during the copy.

A writer confirms the alias before it reports a file, so every reported change is in the old index by the time that the
alias has moved. The copy catches up just before the move, and after it with what has changed since.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from itertools import chain

from esdocimg.errors import StoreError
from esdocimg.ingest.batches import open_batch
from esdocimg.ingest.outcomes import Outcome
from esdocimg.ingest.transfer import PARTIAL, copy_files
from esdocimg.stores.keys import file_key, key
from esdocimg.stores.protocol import Store
from esdocimg.stores.records import dump_record


@contextmanager
def catching_up(open_index: Callable[[str], Store], old_name: str, new_name: str) -> Iterator[list[str]]:
    """An `AliasMove`. It leaves alone a new index that holds nothing that was copied from the old."""
    with closing(open_index(old_name)) as old, closing(open_index(new_name)) as new:
        told: list[str] = []
        identity = old.identity
        if not any(file.copied_from == identity for file in new.files(traces=True)):
            yield told
            return
        run = _CatchUp(old, new)
        try:
            run.step()
        except StoreError as error:
            raise StoreError(f"The alias stays on '{old_name}'. {error}") from error
        yield told
        try:
            run.step()
        except StoreError as error:
            again = f"Keep '{old_name}' until you have run the `copy` from it again."
            raise StoreError(f"The alias has moved, but the last changes have not followed. {error} {again}") from error
        if changes := [f"{run.counts[each]:,} {each}" for each in ("added", "updated", "removed") if run.counts[each]]:
            told.append(f"Caught up with the files that changed in '{old_name}' since the copy: {', '.join(changes)}.")
        told += [f"Left out {name!r}, which is only partly stored in '{old_name}'." for name in sorted(run.partial)]


class _CatchUp:
    def __init__(self, old: Store, new: Store) -> None:
        self._old, self._new = old, new
        self._seen: dict[str, str] = {}
        """The state of each file of the old index at the last step. Later changes to its copy are the users' own."""
        self.counts: Counter[str] = Counter()
        self.partial: set[str] = set()
        """The files whose writing or removal was cut short, and so never reported."""

    def step(self) -> None:
        files = {file_key(file): file for file in self._old.files(traces=True)}
        states = {name: key(dump_record(file).decode(), file.complete) for name, file in files.items()}
        changed = {name: file for name, file in files.items() if states[name] != self._seen.get(name)}
        with open_batch(self._new, dry_run=False) as batch:
            for copy in [each for each in self._new.files(traces=True) if each.copied_from == self._old.identity]:
                if (name := file_key(copy)) not in files or files[name].source != copy.source:
                    batch.remove(copy, Outcome.of(copy, "removed") if copy.pages else None, spare_later=True)
                elif (trace := changed.get(name)) and not trace.pages and trace != copy:
                    batch.put(replace(trace, copied_from=copy.copied_from), (), "removed" if copy.pages else None)
            for outcome in chain(batch.commit(), copy_files(list(changed.values()), self._old, self._new, batch)):
                self.counts[outcome.status] += 1
                shown = outcome.document or outcome.path
                self.partial.discard(shown)
                if outcome.error == PARTIAL:
                    self.partial.add(shown)
                elif outcome.status == "failed":
                    raise StoreError(f"{shown!r} cannot be copied: {outcome.error}.")
        self._seen = states
