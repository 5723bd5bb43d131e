import doctest
import re
import shlex
import shutil

import pytest
import typer

import esdocimg
from esdocimg.cli.app import COMMANDS, build
from tests.cli import reference


def test_the_reference_is_current():
    assert reference.PAGE.read_text("utf-8") == reference.generated(), "run `make docs`"


@pytest.mark.parametrize("name", COMMANDS)
def test_each_command_has_examples_that_parse(run, name):
    command = typer.main.get_command(build([name])).commands[name]
    examples = [line for line in run(name, "--help").out.splitlines() if line.startswith(f"    esdocimg {name}")]
    assert examples
    for example in examples:
        assert command.make_context(name, shlex.split(example)[2:]).params
    assert all(parameter.help for parameter in command.params)


def test_the_python_examples_run(files):
    shutil.copytree(files, ".", dirs_exist_ok=True)
    failed, tried = doctest.testfile(str(reference.PAGE.with_name("python.md")), False, encoding="utf-8")
    assert (failed, tried > 10) == (0, True)


def test_every_link_between_the_docs_leads_somewhere():
    root = reference.PAGE.parents[2]
    for page in (*root.glob("*.md"), *root.glob("docs/*/*.md")):
        for target, anchor in re.findall(r"\]\(([^):#]*)(?:#([^)]*))?\)", page.read_text("utf-8")):
            linked = page.parent / (target or page.name)
            assert linked.exists(), (page, target)
            headings = re.findall(r"(?m)^#+ (.*)", linked.read_text("utf-8")) if anchor else [""]
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings], page


def test_every_export_loads():
    assert [getattr(esdocimg, name).__name__ for name in esdocimg.__all__] == esdocimg.__all__


def test_the_demo_finds_its_pages_and_leaves_the_users_store_alone(run, tmp_path, monkeypatch):
    monkeypatch.setenv("ESDOCIMG_STORE", str(tmp_path / "mine"))
    shown = run("demo", "--keep", "kept")
    assert shown.code == 0
    assert all(words in shown.out for words in ("Found: orchard-ledger.pdf, page 3", "Not found"))
    assert [path.name for path in tmp_path.iterdir()] == ["kept"]
    assert (tmp_path / "kept/photo-answer.jpg").is_file()
    assert run("demo", "--keep", "kept").code == 2
