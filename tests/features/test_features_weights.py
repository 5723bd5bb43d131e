import hashlib
import json
from importlib.resources import files

from esdocimg import weights
from esdocimg.features.record import FORMAT_VERSION


def test_the_weights_are_those_of_this_format_version():
    """If this fails for `descriptor` or `orientation`, stored words have changed: raise the version and migrate."""
    names = [each.name for each in files(weights).iterdir() if each.name.endswith((".npz", ".onnx", ".json"))]
    hashes = {name: hashlib.sha256(weights.read(name)).hexdigest() for name in names if name != "manifest.json"}
    assert json.loads(weights.read("manifest.json")) == {"format": FORMAT_VERSION, "sha256": hashes}
