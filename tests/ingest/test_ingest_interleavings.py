"""Any two verbs that write one document on a server, taking turns request by request, end as if one had come first.

ESDOCIMG_TEST_SEEDS=20 tries that many schedules for each pair in place of one.
"""

import base64
import hashlib
import os
import random
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial, reduce
from itertools import combinations_with_replacement, count

import pytest

from esdocimg.ingest import add_documents, copy_store, remove_files, updating
from esdocimg.ingest.checking import check_files
from esdocimg.ingest.following import Feed, follow_index
from esdocimg.ingest.settings import Settings
from esdocimg.stores import keys, open_store
from esdocimg.stores.server.client import Client
from esdocimg.stores.server.foreign import Listed
from tests.ingest.quick import InlinePool, content, pages_of

ID = "d"
FIRST, PUT, FOLLOWED = (content(name, 3) for name in ("first", "put", "followed"))


@dataclass(frozen=True)
class State:
    """The model of the document."""

    content: bytes = FIRST
    name: str = ID
    tags: frozenset = frozenset({"first"})
    followed: bool = False
    whole: bool = True


TRACE = State(b"", followed=True)


class OneDocument:
    """Stands in for an index of the user's, with the document in it or, for no content, without."""

    name = "theirs"
    mapped = ("data",)

    def __init__(self, content):
        self._listed = [Listed(ID, self.name, str(content), {"data": base64.b64encode(content).decode()})] * bool(
            content
        )

    def listing(self, query, fields):
        return self._listed

    def again(self, document, field):
        return document

    def present(self, ids):
        return set()

    def closed(self):
        return set()


def follow(store, content, **options):
    feed = Feed(None, "data", (), None, (), None)
    return list(follow_index(store, OneDocument(content), feed, Settings.checked(prune=True, **options)))


def add(store, **item):
    return list(add_documents(store, [{"id": ID, **item}]))


@dataclass
class Verbs:
    """Each verb is a pair of methods: what it does to the store, and what it does to the model."""

    backup: object
    start: State

    def put(self, store, mark):
        add(store, file=PUT, tags=mark)

    def after_put(self, state, mark):
        return State(PUT, ID, frozenset({mark}))

    def put_again(self, store, mark):
        add(store, file=FIRST, tags=mark)

    def after_put_again(self, state, mark):
        return State(FIRST, ID, frozenset({mark}))

    def patch(self, store, mark):
        add(store, name=mark, tags=mark)

    def after_patch(self, state, mark):
        return replace(state, name=mark, tags=state.tags | {mark}) if state and state.content and state.whole else state

    def remove(self, store, mark):
        list(remove_files(store, ids=ID))

    def after_remove(self, state, mark):
        return None

    def follow(self, store, mark):
        follow(store, FOLLOWED)

    def after_follow(self, state, mark):
        if state and not state.followed:
            return state
        return State(FOLLOWED, ID, state.tags if state else frozenset(), True)

    def prune(self, store, mark):
        follow(store, b"")

    def after_prune(self, state, mark):
        return replace(TRACE, name=state.name, tags=state.tags) if state and state.followed else state

    def copy(self, store, mark):
        list(copy_store(self.backup, store))

    def after_copy(self, state, mark):
        return replace(state or self.start, whole=True)

    def repair(self, store, mark):
        check_files(store, True, Settings.checked(workers=1))

    def after_repair(self, state, mark):
        return state and replace(state, whole=True)


VERBS = [name.removeprefix("after_") for name in vars(Verbs) if name.startswith("after_")]


class Turns:
    """Lets one of several threads run at a time, and draws anew before each request to the server."""

    def __init__(self, chance):
        self._chance, self._changed = chance, threading.Condition()
        self._own, self._running, self._turn = threading.local(), [], None

    def run(self, *actions):
        def one(number):
            self._own.number = number
            with self._changed:
                self._changed.wait_for(lambda: self._turn == number)
            try:
                actions[number]()
            finally:
                with self._changed:
                    self._running.remove(number)
                    self._turn = min(self._running, default=None)
                    self._changed.notify_all()

        self._running = list(range(len(actions)))
        self._turn, self._restless = self._chance.choice(self._running), self._chance.choice([0.2, 0.5, 1])
        with ThreadPoolExecutor(len(actions)) as threads:
            list(threads.map(one, range(len(actions))))

    def pause(self):
        if (number := getattr(self._own, "number", None)) is not None and self._chance.random() < self._restless:
            with self._changed:
                self._turn = self._chance.choice(self._running)
                self._changed.notify_all()
                self._changed.wait_for(lambda: self._turn == number)


@pytest.fixture
def location(server_url, monkeypatch):
    monkeypatch.setattr(updating, "Pool", InlinePool)
    monkeypatch.setattr("esdocimg.stores.server.bulk.BATCH_BYTES", 100)  # A request for each page, or two deletions.
    monkeypatch.setattr("esdocimg.stores.server.pinning.PinnedIndex.confirm", lambda _: None)  # It only adds turns.
    return f"opensearch+{server_url}"


def state_of(store):
    if not (file := store.document(ID, traces=True)):
        return None
    if not file.pages:
        return replace(TRACE, name=file.path, tags=frozenset(file.tags))
    (held,) = [each for each in (FIRST, PUT, FOLLOWED) if hashlib.sha256(each).hexdigest() == file.digest]
    assert not file.complete or list(store.descriptions(file)) == pages_of(held)
    return State(held, file.path, frozenset(file.tags), file.source != "add", file.complete)


@pytest.mark.parametrize("seed", range(int(os.environ.get("ESDOCIMG_TEST_SEEDS", 1))))
def test_two_verbs_at_once_end_as_one_after_the_other(store, server, index_name, tmp_path, monkeypatch, seed):
    chance, send = random.Random(seed), Client.send
    turns = Turns(chance)
    monkeypatch.setattr(Client, "send", lambda *arguments, **options: turns.pause() or send(*arguments, **options))
    add(store, id="twin", file=FIRST)
    wrong = []
    for number, pair in enumerate(combinations_with_replacement(VERBS, 2)):
        start = State(followed=bool({"follow", "prune"} & set(pair)), whole="repair" not in pair)
        list(remove_files(store, ids=ID))
        follow(store, FIRST, tags="first") if start.followed else add(store, file=FIRST, tags="first")
        with closing(open_store(tmp_path / str(number), create=True)) as backup:
            if "copy" in pair:
                list(copy_store(store, backup))
            if not start.whole:
                page = keys.page_id(keys.content_key(store.document(ID)), 1)
                server.json("DELETE", f"/{index_name}/_doc/{page}?refresh=true")
            verbs, steps = Verbs(backup, start), list(zip(pair, "ab", strict=True))
            turns.run(*(partial(getattr(verbs, verb), store, mark) for verb, mark in steps))
        ends = [
            reduce(lambda state, step: getattr(verbs, f"after_{step[0]}")(state, step[1]), order, start)
            for order in (steps, steps[::-1])
        ]
        if pair in (("remove", "follow"), ("remove", "prune")):  # A run keeps the tags that it saw at its start.
            ends.append(getattr(verbs, f"after_{pair[1]}")(start, "b"))
        if (state := state_of(store)) not in ends:
            wrong.append((pair, state, ends))
    assert not wrong, "\n".join(map(str, wrong))


@pytest.mark.parametrize("verb", ["patch", "repair"])
def test_a_removal_before_any_request_of_a_change_stands(store, server, index_name, monkeypatch, verb):
    def send_after_removal(*arguments, **options):
        if next(requests) == moment:
            list(remove_files(store, ids=ID))
            removed.append(True)
        return send(*arguments, **options)

    send = Client.send
    add(store, id="twin", file=FIRST)
    for moment in count():  # noqa: B007
        add(store, file=FIRST)
        if verb == "repair":
            page = keys.page_id(keys.content_key(store.document(ID)), 1)
            server.json("DELETE", f"/{index_name}/_doc/{page}?refresh=true")
        requests, removed = count(), []
        with monkeypatch.context() as patch:
            patch.setattr(Client, "send", send_after_removal)
            getattr(Verbs(None, State()), verb)(store, "mark")
        if not removed:
            break
        assert (store.document(ID), store.totals().pages) == (None, 3)
    assert moment > 5
