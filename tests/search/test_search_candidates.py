"""Which of the ranked pages the picture is placed on."""

from unittest.mock import patch

import cv2

from esdocimg.search.pipeline import search
from esdocimg.stores.protocol import Scope, Scored
from tests.search import scenes


def test_a_page_that_is_far_down_in_every_ranking_is_found_by_its_votes(tmp_path):
    with scenes.stored(tmp_path / "store", {str(seed): scenes.prose(seed) for seed in range(12)}) as store:
        ids = {page.path: page.id for page in store.fetch(store.browse(Scope(), None, 12))}
        wanted = ids.pop("/5")
        ranking = [Scored(name, 30.0 - at) for at, name in enumerate([*list(ids.values())[:7], wanted])]
        picture = scenes.shot(cv2.resize(scenes.prose(5)[300:600, 100:600], None, fx=2, fy=2))
        with patch.object(store, "rank", lambda asks, *_: [ranking] * len(asks)):
            hit = search(store, picture, by="spots").hits[0]
    assert (hit.path, hit.verdict) == ("/5", "match")
