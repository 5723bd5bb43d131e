"""The textbook image search (Philbin et al. 2007): SIFT, a vocabulary tree, tf-idf, and RANSAC on the best pages."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import cv2
import numpy as np
from scipy import sparse

from benchmarks.peers import Peer, cpu
from benchmarks.shelves import Page, Query, render, sheets

SIDE, KEYPOINTS = 1200, 4000
BRANCHES = 360
"""On each of two levels, which makes about 130,000 words."""
TRAINED_ON = 1_000_000
VERIFIED = 10
RATIO, TOLERANCE = 0.8, 8
"""Lowe's ratio test, and the pixels by which an inlier may be off."""


class Features(NamedTuple):
    xy: np.ndarray
    descriptors: np.ndarray

    @property
    def roots(self) -> np.ndarray:
        """RootSIFT (Arandjelović and Zisserman 2012). They have unit length."""
        return np.sqrt(self.descriptors / self.descriptors.sum(axis=1, keepdims=True, dtype=np.float32).clip(1))


class Vocabulary:
    def __init__(self, roots: np.ndarray) -> None:
        self._top = _centres(roots[:: len(roots) // (100 * BRANCHES) + 1])
        branch = _nearest(roots, self._top)
        self._leaves = [_centres(np.vstack([self._top[at], roots[branch == at]])) for at in range(len(self._top))]

    def counts(self, features: Features) -> sparse.csr_array:
        roots = features.roots
        branch = _nearest(roots, self._top)
        words = branch * BRANCHES
        for at in np.unique(branch):
            words[branch == at] += _nearest(roots[branch == at], self._leaves[at])
        return sparse.csr_array(np.bincount(words, minlength=BRANCHES**2)[None].astype(np.float32))


@contextmanager
def sift(library: list[Page]) -> Iterator[Peer]:
    """The time to train the vocabulary is not counted."""
    start = cpu()
    pages = [_features(cv2.cvtColor(render(sheet, SIDE), cv2.COLOR_RGB2GRAY)) for sheet in sheets(library)]
    seconds, step = cpu() - start, sum(len(page.xy) for page in pages) // TRAINED_ON + 1
    vocabulary = Vocabulary(np.vstack([page.roots[::step] for page in pages]))
    start = cpu()
    counts = sparse.vstack([vocabulary.counts(page) for page in pages])
    idf = np.log(len(pages) / (counts > 0).sum(axis=0).clip(1))
    weighted = counts.sqrt() * idf
    index = sparse.csr_array((weighted / np.sqrt(weighted.power(2).sum(axis=1)).clip(1e-9)[:, None]).T)
    seconds += cpu() - start

    def search(query: Query) -> tuple[str, int]:
        grey = cv2.imread(str(query.picture), cv2.IMREAD_GRAYSCALE)
        scale = min(SIDE / max(grey.shape), 1)
        asked = _features(cv2.resize(grey, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA))
        scores = ((vocabulary.counts(asked).sqrt() * idf) @ index).toarray()[0]
        return library[max(np.argsort(-scores)[:VERIFIED], key=lambda at: _inliers(asked, pages[at]))].name

    size = sum(page.xy.nbytes + page.descriptors.nbytes for page in pages) + 8 * index.nnz
    yield Peer(search, len(library), seconds / len(library), size / len(library))


def _features(grey: np.ndarray) -> Features:
    keypoints, descriptors = cv2.SIFT_create(KEYPOINTS).detectAndCompute(grey, None)
    if not keypoints:
        return Features(np.empty((0, 2), np.float32), np.empty((0, 128), np.uint8))
    return Features(cv2.KeyPoint_convert(keypoints), descriptors.astype(np.uint8))


def _centres(points: np.ndarray) -> np.ndarray:
    """By a few rounds of k-means."""
    centres = points[np.random.default_rng(0).permutation(len(points))[:BRANCHES]]
    for _ in range(8):
        members = sparse.csr_array((np.ones(len(points), np.float32), (_nearest(points, centres), range(len(points)))))
        used = np.flatnonzero(sizes := members.sum(axis=1))
        centres[used] = (members @ points)[used] / sizes[used, None]
    return centres


def _nearest(points: np.ndarray, centres: np.ndarray) -> np.ndarray:
    return (points @ centres.T - (centres**2).sum(axis=1) / 2).argmax(axis=1)


def _inliers(picture: Features, page: Features) -> int:
    if len(page.xy) < 2:
        return 0
    cosines, rows = picture.roots @ page.roots.T, np.arange(len(picture.xy))
    nearest = cosines.argmax(axis=1)
    best = cosines[rows, nearest]
    cosines[rows, nearest] = 0
    distinct = np.flatnonzero(1 - best < RATIO**2 * (1 - cosines.max(axis=1)))
    # Many keypoints on one partner would fit a homography that shrinks the picture to a point.
    partners, first = np.unique(nearest[distinct], return_index=True)
    if len(partners) < 4:
        return 0
    _, inliers = cv2.findHomography(picture.xy[distinct[first]], page.xy[partners], cv2.RANSAC, TOLERANCE)
    return 0 if inliers is None else int(inliers.sum())
