"""The package asks for what it imports, and for nothing else."""

import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

ROOT = Path(__file__).parents[1]
LOADED_BY_OTHERS = {"pillow-heif", "python-multipart", "rapidocr"}
"""By name in the reader, by Starlette for forms, and as a model's file."""


def names(requirements):
    return {re.match(r"[\w.-]+", requirement)[0].lower().replace("_", "-") for requirement in requirements}


def imported():
    for file in (ROOT / "esdocimg").rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield node.module.partition(".")[0]


def test_the_dependencies_are_what_is_imported():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = [
        name
        for extra, listed in project["optional-dependencies"].items()
        if extra not in ("test", "training")
        for name in listed
    ]
    providers = packages_distributions()
    modules = set(imported()) - sys.stdlib_module_names - {"esdocimg"}
    used = names(providers.get(module, [module])[0] for module in modules)
    assert used - names(extras) == names(project["dependencies"]) - LOADED_BY_OTHERS
