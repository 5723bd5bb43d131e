import hashlib
import json
from importlib.resources import files

from esdocimg import weights
from esdocimg.features.record import FORMAT_VERSION

MANIFEST = json.loads(weights.read("manifest.json"))


def test_the_weights_are_those_of_this_format_version():
    """If this fails for `descriptor` or `orientation`, stored words have changed: raise the version and migrate."""
    names = [each.name for each in files(weights).iterdir() if each.name.endswith((".npz", ".onnx", ".json"))]
    hashes = {name: hashlib.sha256(weights.read(name)).hexdigest() for name in names if name != "manifest.json"}
    assert {name: each["sha256"] for name, each in MANIFEST["files"].items()} == hashes
    assert MANIFEST["format"] == FORMAT_VERSION


def test_the_decision_was_fitted_on_the_networks_that_feed_it():
    """If this fails, run `make decision-weights`."""
    networks = {name: each["sha256"] for name, each in MANIFEST["files"].items() if name != "decision.json"}
    assert MANIFEST["files"]["decision.json"]["fitted on"] == networks
