"""Make labelled tiles for the judge, by overlaying captures of edited pages on their originals.

python -m training.judge_tiles PDF_FOLDER OUT.npz --pages 1600 --seed 1
"""

import cv2
import numpy as np

from esdocimg.arrays import Array, Grey
from esdocimg.features.preview import decode_preview, encode_preview
from esdocimg.features.sizes import resized
from esdocimg.registration.overlay import QUICK, THOROUGH, lay_over
from esdocimg.verification import suspects
from esdocimg.verification.judge import ADDED, CHANGED, MISSING, SAME
from training import edits
from training.captures import Rng, capture, printed, sensed, waves
from training.corpus import from_command_line

UNCLEAR = -1
PART = 640
PARTS = 3
ANCHORS = 100


def labelled(page: Grey, letters: Array, rng: Rng) -> tuple[Array, Array] | None:
    left, top = (int(rng.integers(max(side - PART, 0) + 1)) for side in page.shape[::-1])
    page = page[top : top + PART, left : left + PART].copy()
    other, kinds = edits.edited(page, letters - (0, left, top, left, top), rng)
    erased = MISSING
    if rng.random() < 0.5:
        page, other, erased = other, page, ADDED
    if rng.random() < 0.2:
        page = sensed(printed(page, rng), rng.uniform(0, 0.6), rng)
    other, covered = edits.marked(_jittered(other, rng), rng)
    kinds[covered > 0] = 0
    zoom = float(np.exp(rng.uniform(np.log(0.45), np.log(2))))
    picture, seen = capture(other, (int(PART * zoom), int(PART * zoom)), zoom, rng.uniform(0, 1), rng)

    points = (rng.random((20 * ANCHORS, 2)) * picture.shape[::-1]).astype(int)
    places = seen[points[:, 1], points[:, 0]]
    edges = cv2.morphologyEx(other, cv2.MORPH_GRADIENT, np.ones((7, 7), np.uint8))
    inked = np.flatnonzero(cv2.remap(edges, places[None], None, cv2.INTER_NEAREST)[0] > 60)[:ANCHORS]
    if len(inked) < 15:
        return None
    places = places[inked] + rng.normal(0, 1.2, (len(inked), 2))
    overlay = lay_over(
        decode_preview(encode_preview(page)),
        picture,
        (places + 0.5) / page.shape[::-1],
        (points[inked] + 0.5) / picture.shape[::-1],
        QUICK if rng.random() < 0.6 else THOROUGH,
    )
    if overlay is None or not overlay.visible.any():
        return None
    centres = suspects.suspects(suspects.agreement(overlay))
    where = resized((overlay.page_xy * page.shape[::-1] - 0.5).astype(np.float32), *overlay.page.shape[::-1])
    kinds = np.pad(cv2.remap(kinds, where, None, cv2.INTER_NEAREST), suspects.TILE // 2)
    labels = np.array([_label(kinds[y : y + suspects.TILE, x : x + suspects.TILE], erased) for x, y in centres], int)
    return suspects.tiles(overlay, centres[labels != UNCLEAR]), labels[labels != UNCLEAR]


def _jittered(page: Grey, rng: Rng) -> Grey:
    """Renderers snap each letter to their own pixels, so no two renderings of a page quite agree."""
    y, x = np.indices(page.shape, np.float32)
    x += rng.uniform(0, 0.5) * waves(page.shape, PART // 9, rng)
    y += rng.uniform(0, 0.4) * waves(page.shape, PART // 20, rng)
    return cv2.remap(page, x, y, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)


def _label(kinds: Array, erased: int) -> int:
    if not kinds[4:-4, 4:-4].any():
        return SAME if not np.isin(kinds, (edits.SWAPPED, edits.ERASED)).any() else UNCLEAR
    swapped, gone = (np.count_nonzero(kinds[7:-7, 7:-7] == kind) for kind in (edits.SWAPPED, edits.ERASED))
    if max(swapped, gone) < 8:
        return UNCLEAR
    return CHANGED if swapped >= gone else erased


def main() -> None:
    pages, out, rng = from_command_line(__doc__)
    lettered = ((page, edits.letters_of(page, sheet)) for page, sheet in pages)
    parts = (labelled(page, letters, rng) for page, letters in lettered for _ in range(PARTS))
    tiles, labels = zip(*filter(None, parts), strict=True)
    np.savez(out, tiles=np.concatenate(tiles), labels=np.concatenate(labels))


if __name__ == "__main__":
    main()
