"""How the change detector is run: on mosaics of the print, and in silence."""

import os
import subprocess
import sys

import numpy as np
import pytest

from esdocimg.comparison.cells import CELL
from esdocimg.comparison.mosaic import mosaics


def scattered_print(seed):
    rng, wanted = np.random.default_rng(seed), np.zeros((180, 130), bool)
    for top, left, height, width in rng.integers((0, 0, 1, 1), (180, 130, 60, 130), (rng.integers(1, 9), 4)):
        wanted[top : top + height, left : left + width] = True
    return wanted


@pytest.mark.parametrize("seed", range(20))
def test_mosaics_hold_each_wanted_cell_once_among_its_own_neighbours(seed):
    wanted = scattered_print(seed)
    seen = np.zeros(wanted.shape, int)
    for rows, columns, sound in mosaics(wanted):
        np.add.at(seen, (rows[sound], columns[sound]), 1)
        inner = sound & (rows % 179 > 0) & (columns % 129 > 0)
        for step in (-1, 1):
            assert (np.roll(rows, -step, 0) == rows + step)[inner].all()
            assert (np.roll(columns, -step, 1) == columns + step)[inner].all()
    assert (seen[wanted] == 1).all()


def test_a_mosaic_has_the_pixels_of_its_cells():
    wanted = scattered_print(0)
    image = np.random.default_rng(0).integers(256, size=np.multiply(wanted.shape, CELL), dtype=np.uint8)
    cells = image.reshape(180, CELL, 130, CELL).swapaxes(1, 2)
    for mosaic in mosaics(wanted):
        assert np.array_equal(mosaic.cut(image), np.block([[*row] for row in cells[mosaic.rows, mosaic.columns]]))


def test_the_runtime_keeps_no_usage_data_and_the_package_that_downloads_is_not_imported(tmp_path):
    """With its telemetry on, it writes a device id and a queue of events under the home folder."""
    code = """
import sys, numpy
from esdocimg.comparison import detector, recognition
page = numpy.full((32, 32), 255, "u1")
print(detector.log_odds(page, page, page // 255, numpy.ones((4, 4), bool)).shape, recognition.read_line(page))
print("rapidocr" in sys.modules)
"""
    home = {name: str(tmp_path) for name in ("HOME", "XDG_CACHE_HOME", "TMPDIR")}
    done = subprocess.run([sys.executable, "-c", code], env=os.environ | home, capture_output=True, text=True)
    assert (done.stdout, list(tmp_path.iterdir())) == ("(5, 4, 4) []\nFalse\n", [])
