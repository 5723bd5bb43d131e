"""Imports point one way, and a name means one thing."""

import ast
import importlib
from collections import Counter
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "esdocimg"
LAYERS = [
    "arrays errors jsonable structure text timing weights",
    "outputs runtime workers",
    "features reading",
    "registration",
    "comparison stores",
    "environment filters results runs",
    "ingest kibana search",
    "containment drawing redline",
    "diffing",
    "duplicates forms",
    "stacks",
    "reports splitting",
    "library",
    "samples web",
    "cli",
    "__main__",
]
"""From the bottom. A part may import from those on the lines above its own."""
HEIGHTS = {name: height for height, names in enumerate(LAYERS) for name in names.split()}
MODULES = {
    ".".join(path.relative_to(PACKAGE).with_suffix("").parts): ast.parse(path.read_bytes())
    for path in PACKAGE.rglob("*.py")
    if path != PACKAGE / "__init__.py"
}


def imports(tree):
    """The modules that one imports, within functions and for type checking too."""
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom) and node.module.partition(".")[0] == "esdocimg":
            for alias in node.names:
                named = f"{node.module}.{alias.name}".removeprefix("esdocimg.")
                yield named if "." not in named or named in MODULES else named.rpartition(".")[0]


def test_a_package_imports_only_from_the_layers_below_it():
    parts = {(name.split(".")[0], other.split(".")[0]) for name, tree in MODULES.items() for other in imports(tree)}
    assert not {(part, other) for part, other in parts if part != other and HEIGHTS[other] >= HEIGHTS[part]}


def test_no_modules_import_each_other():
    graph = {name: set(imports(tree)) for name, tree in MODULES.items()}
    assert set(TopologicalSorter(graph).static_order()) >= set(MODULES)


def test_no_two_classes_share_a_name():
    names = Counter(node.name for tree in MODULES.values() for node in tree.body if isinstance(node, ast.ClassDef))
    assert not [name for name, count in names.items() if count > 1]


@pytest.mark.parametrize("stub", sorted(PACKAGE.rglob("__init__.pyi")), ids=lambda path: path.parent.name)
def test_every_public_name_loads_and_is_not_hidden_by_a_module(stub):
    package = importlib.import_module(".".join(stub.parent.relative_to(PACKAGE.parent).parts))
    for node in ast.parse(stub.read_bytes()).body:
        home = importlib.import_module(f"{package.__name__}.{node.module}")
        assert getattr(package, node.names[0].name) is getattr(home, node.names[0].name)
