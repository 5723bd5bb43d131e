import doctest
import io
import json
import re
import shlex
import sys

from elasticsearch import Elasticsearch

from tests.cli import reference


def test_add_filter_and_remove(run, files, tmp_path, monkeypatch):
    assert (run("add", "--id", "a", "--tag", "x").code, run("status").code) == (4, 4)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO((files / "reports/harbour.pdf").read_bytes())))
    given = ["--field", "total=9", "--field", "to=a", "--field", "to=b", "--tag", "inbox"]
    assert run("add", "-", "--id", "a", "--name", "Dues.pdf", *given).out == "1 file added (2 pages).\n"
    assert run("add", files / "reports/harbour.pdf", "--id", "b", "--field", "total=10").code == 0
    wrong = run("add", files / "blank.png", "--id", "c", "--field", "total=many")
    assert (wrong.code, "[id c]: the field 'total' takes a number" in wrong.err) == (3, True)
    assert run("index", files / "blank.png", "--field", "total=many").code == 2
    assert run("add", "--id", "a", "--unset", "to", "--field", "paid=true", "--untag", "inbox").code == 0

    (tmp_path / "ids").write_text("a\nnever\n")
    for filters in (["--where", "total<10"], ["--id", "a"], ["--ids-from", "ids"]):
        hits = run("search", files / "photo.jpg", *filters, "--json").lines[0]["hits"]
        assert {hit["document"] for hit in hits} == {"a"}
    assert (hits[0]["path"], hits[0]["tags"], hits[0]["fields"]) == ("Dues.pdf", [], {"total": 9, "paid": True})
    assert "Found: Dues.pdf [id a], page 2" in run("search", files / "photo.jpg", "--id", "a").out
    assert run("search", files / "photo.jpg", "--filter", '{"match_all": {}}').code == 2
    assert "name that with --id" in run("remove", files / "reports").err
    assert (run("remove").code, run("remove", "--id", "a", "--id", "b").code) == (2, 0)
    assert run("status", "--json").lines[0]["pages"] == 0


def test_every_command_refuses_a_field_that_the_index_lacks(run, files):
    blank = files / "blank.png"
    assert run("add", blank, "--id", "a", "--field", "customer=acme", "--field", "total=9").code == 0
    for command in (*((name, blank) for name in ("search", "sort", "containing", "colors")), ("duplicates",)):
        refused = run(*command, "--where", "costumer=acme")
        assert (refused.code, refused.out, "The nearest is 'customer'" in refused.err) == (2, "", True), command


def test_the_guide_beside_your_own_index(run, files, server, proxy, index_name, monkeypatch):
    """Its commands run as they are printed, but for the folder and the name of the index."""
    guide = (reference.PAGE.parents[1] / "cluster/own-index.md").read_text("utf-8")
    guide = re.sub(r'(?<=--from-index )docs|(?<=index=")docs', f"{index_name}-docs", guide)
    guide = guide.replace("/mnt/archive", files.as_posix()).replace("photo.jpg", (files / "photo.jpg").as_posix())
    document = json.loads(re.findall("```json\n(.*?)```", guide, re.DOTALL)[0])
    older = document | {"content": "Another copy", "meta": {"author": "Archive"}}
    for id, source in {"wanted": document, "older": older}.items():
        server.json("PUT", f"/{index_name}-docs/_doc/{id}?refresh=true", source)
    monkeypatch.setenv("ESDOCIMG_STORE", proxy.url)
    monkeypatch.setenv("ESDOCIMG_INDEX", index_name)

    commands = "".join(re.findall("```sh\n(.*?)```", guide, re.DOTALL)).replace("\\\n", "").splitlines()
    indexed, by_field, by_query = (run(*shlex.split(command)[1:]) for command in commands)
    assert indexed.out == "2 files added (4 pages).\n"
    assert {hit["document"] for hit in by_field.lines[0]["hits"]} == {"wanted"}
    assert (by_field.code, by_query.code, "Found" in by_query.out) == (0, 0, True)
    with Elasticsearch(proxy.url) as client:
        examples = doctest.DocTestParser().get_doctest(guide, {"client": client}, "guide", None, 0)
        assert tuple(doctest.DocTestRunner().run(examples)) == (0, 5)
