"""Each descriptor's nearest neighbour on a page. Descriptors are rows, and agree by their dot product."""

from __future__ import annotations

import numpy as np

from esdocimg.arrays import Array

BLOCK = 96
"""The descriptors that are paired in one go: few enough for their agreements to stay in the cache."""


def agreement(codes: Array, others: Array) -> Array:
    """Row by row."""
    return np.einsum("kb,kb->k", codes, others)


def nearest(codes: Array, page: Array) -> Array:
    """The page's rows, by brute force."""
    bits, partners = np.ascontiguousarray(page.T), np.empty(len(codes), np.intp)
    for start in range(0, len(codes), BLOCK):
        partners[start : start + BLOCK] = (codes[start : start + BLOCK] @ bits).argmax(axis=1)
    return partners


class KnownNeighbours:
    """Pages of one form have most of their descriptors in common, so only the rest need be searched on the next."""

    def __init__(self, codes: Array, page: Array) -> None:
        self._codes, keys = codes, _keys(page)
        self._seen, self._partners = np.sort(keys), keys[nearest(codes, page)]

    def on(self, page: Array) -> Array:
        """The same as `nearest`."""
        keys = _keys(page)
        order = np.argsort(keys, kind="stable")
        partners = order[_places(keys[order], self._partners)]
        gone = keys[partners] != self._partners
        partners[gone] = nearest(self._codes[gone], page)
        new = np.flatnonzero(self._seen[_places(self._seen, keys)] != keys)
        if not len(new):
            return partners
        rivals = new[nearest(self._codes, page[new])]
        return np.where(agreement(self._codes, page[rivals] - page[partners]) > 0, rivals, partners)


def _keys(page: Array) -> Array:
    """A number for each descriptor."""
    return page @ np.exp2(np.arange(page.shape[1]))


def _places(ordered: Array, keys: Array) -> Array:
    return np.minimum(np.searchsorted(ordered, keys), len(ordered) - 1)
