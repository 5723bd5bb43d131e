"""Record in the manifest that some weights files were made anew, and from what.

python -m training.manifest screener.onnx reviewer.onnx
"""

import argparse
import hashlib
import json

from esdocimg.features.record import FORMAT_VERSION
from training import gathering
from training.fitting import WEIGHTS

PAGES = {
    "manuals": gathering.MANUALS,
    "sheets in the typefaces of": gathering.TYPEFACES,
    "real pages": gathering.REAL_PAGES,
}
PAPER = {
    "script fonts": gathering.SCRIPTS,
    "handwriting": f"the first {gathering.WRITERS} writers of DHSD",
    "photographs": f"those of the first {gathering.PHOTOGRAPHED} invoices of Inv3DReal",
}
TARGETS = {
    "descriptor.npz": ("keypoint-weights", PAGES),
    "orientation.npz": ("keypoint-weights", PAGES),
    "repeatability.npz": ("keypoint-weights", PAGES),
    "presence.npz": ("presence-weights", PAGES),
    "screener.onnx": ("detector-weights", PAGES | PAPER),
    "reviewer.onnx": ("detector-weights", PAGES | PAPER),
    "places.npz": ("detector-weights", PAGES | PAPER),
    "decision.json": ("decision-weights", PAGES | PAPER),
}
"""For each file, the target of the Makefile that makes it, and its data."""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("files", nargs="+", choices=TARGETS)
    names, path = parser.parse_args().files, WEIGHTS / "manifest.json"
    files = json.loads(path.read_text())["files"]
    for name in names:
        target, data = TARGETS[name]
        files[name] = {"sha256": _digest(name), "made by": f"make {target}", "from": data}
    if "decision.json" in names:
        files["decision.json"]["fitted on"] = {name: _digest(name) for name in TARGETS if name != "decision.json"}
    path.write_text(json.dumps({"format": FORMAT_VERSION, "files": files}, indent=2) + "\n")


def _digest(name: str) -> str:
    return hashlib.sha256((WEIGHTS / name).read_bytes()).hexdigest()


if __name__ == "__main__":
    main()
