"""The order of pages in similar colours."""

from contextlib import closing
from dataclasses import replace

import numpy as np

from esdocimg.features.colors import color_key
from esdocimg.features.preview import encode_thumbnail
from esdocimg.search.alike import most_alike
from esdocimg.stores import open_store
from esdocimg.stores.protocol import Scope
from tests.stores.made_pages import make_page, put


def slide(ink, height, ground=255):
    picture = np.full((300, 400, 3), ground, np.uint8)
    picture[20 : 20 + height, 20:380] = ink
    return replace(make_page(0), color=color_key(picture), thumbnail=encode_thumbnail(picture))


def test_the_same_ink_comes_before_the_same_mean_and_the_papers_filter_still_holds(tmp_path):
    slides = {
        "/model": slide((40, 70, 200), 6),
        "/more of its ink": slide((40, 70, 200), 16),
        "/as much of another": slide((60, 130, 120), 6),
        "/dark": slide((40, 70, 200), 6, ground=20),
    }
    with closing(open_store(tmp_path, create=True)) as store:
        for path, page in slides.items():
            put(store, path, [page])
        [model] = store.fetch(store.browse(Scope(under="/model"), None, 1), ["thumbnail"])
        first, second = most_alike(store, model, Scope())
    assert (first.page.path, second.page.path) == ("/more of its ink", "/as much of another")
    assert second.color > first.color > 0.99 > first.likeness
