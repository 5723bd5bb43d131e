import io
import json
import mimetypes
import pickle
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import httpx
import numpy as np
import pytest
from PIL import Image

from esdocimg import Library
from esdocimg.web import listing
from tests.web.conftest import READER


@pytest.fixture
def api(site):
    with httpx.Client(base_url=f"{site}api", headers=READER, timeout=60, trust_env=False) as client:
        yield client


def page_of(api, path):
    return next(page for page in api.get("pages").json()["pages"] if page["path"] == str(path))


def test_search_answers_as_the_command_line_does(api, archive, tmp_path):
    (tmp_path / "photo.jpg").write_bytes(archive.close_up)
    command = [sys.executable, "-m", "esdocimg", "search", "photo.jpg", "--json", "--store", archive.store]
    printed = json.loads(subprocess.run(command, cwd=tmp_path, capture_output=True, check=True).stdout)
    assert api.post("search", files={"picture": ("photo.jpg", archive.close_up)}).json() == printed
    assert [printed["hits"][0][name] for name in ("path", "page", "verdict")] == [str(archive.report), 2, "match"]


def test_clients_at_once_get_their_own_answers(api, archive):
    def ask(picture):
        [hit] = api.post("search?top=1", files={"picture": picture}).json()["hits"]
        return hit["path"]

    with ThreadPoolExecutor(4) as clients:
        paths = list(clients.map(ask, [archive.close_up, archive.of_markup] * 2))
    assert paths == [str(archive.report), str(archive.markup)] * 2


def test_a_photograph_is_straightened_onto_its_page(api, archive):
    files = {"picture": archive.of_markup}
    [hit] = api.post("search?top=1", files=files).json()["hits"]
    route, corners = f"pages/{hit['id']}", ",".join(str(each) for corner in hit["corners"] for each in corner)
    replies = api.post(f"{route}/straightened?corners={corners}", files=files), api.get(f"{route}/picture")
    laid, page = (np.array(Image.open(io.BytesIO(each.content)).convert("L").resize((500, 700))) for each in replies)
    assert np.corrcoef(laid[50:-50, 50:-50].ravel(), page[50:-50, 50:-50].ravel())[0, 1] > 0.85
    for corners, status in {"1,2": 400, "0,0,0,0,0,0,0,0": 400, "5,5,6,5,6,6,5,6": 200, "0,0,1,1,1,0,0,1": 200}.items():
        assert api.post(f"{route}/straightened?corners={corners}", files=files).status_code == status


def test_bad_requests_are_explained(api):
    unreadable = api.post("search", files={"picture": ("notes.txt", b"words")})
    assert (unreadable.status_code, unreadable.json()["hits"]) == (422, [])
    assert "not a PDF or a picture" in unreadable.json()["error"]
    for reply, status, word in [
        (api.post("search", files={"photo": b"x"}), 400, "picture"),
        (api.post("search?top=0", files={"picture": b"x"}), 400, "top"),
        (api.get("pages/nothing/picture"), 404, "no such page"),
    ]:
        assert reply.status_code == status
        assert word in reply.json()["error"]


def test_browsing_goes_through_every_page_once(api, archive):
    first = api.get("pages?count=3").json()
    rest = api.get("pages", params={"count": 2, "after": first["next"]}).json()
    assert rest["next"] is None
    assert len({page["id"] for page in first["pages"] + rest["pages"]}) == api.get("library").json()["pages"] == 5
    tagged = api.get("pages?tag=reports").json()["pages"]
    assert [(page["path"], page["page"]) for page in tagged] == [(str(archive.report), 1), (str(archive.report), 2)]


def test_similar_colours_leave_out_the_page_itself(api, archive):
    page = page_of(api, archive.report)
    alike = api.get(f"pages/{page['id']}/colors").json()["pages"]
    likenesses = [other["likeness"] for other in alike]
    assert page["id"] not in {other["id"] for other in alike}
    assert likenesses == sorted(likenesses, reverse=True)
    assert all(other["color"] >= 0.99 > other["likeness"] > 0 for other in alike)


def test_pictures_come_from_the_store_and_are_not_cached(api, archive):
    for part in ("thumbnail", "picture", "picture?size=300"):
        reply = api.get(f"pages/{page_of(api, archive.secret)['id']}/{part}")
        assert Image.open(io.BytesIO(reply.content)).get_format_mimetype() == reply.headers["content-type"]
        assert (reply.headers["cache-control"], reply.headers["cross-origin-resource-policy"]) == (
            "no-store",
            "same-origin",
        )
    assert Image.open(io.BytesIO(reply.content)).height == 300


@pytest.mark.parametrize(
    ("name", "media_type", "disposition"),
    [
        ("report", "application/pdf", "inline; filename*=UTF-8''report.pdf"),
        ("markup", "image/jpeg", "inline; filename*=UTF-8''%3Cimg%20src%3Dx%20onerror%3Dalert%281%29%3E.html.jpeg"),
        ("tiff", "application/octet-stream", "attachment; filename*=UTF-8''caf%3F%20%22fax%22%0A.tif"),
    ],
)
def test_originals_are_typed_by_content(api, archive, name, media_type, disposition):
    path = getattr(archive, name)
    reply = api.get(page_of(api, path)["original"].removeprefix("api/"))
    assert reply.content == path.read_bytes()
    assert (reply.headers["content-type"], reply.headers["content-disposition"]) == (media_type, disposition)
    assert reply.headers["x-content-type-options"] == "nosniff"


def test_no_original_is_served_unless_its_folder_is_allowed(api, archive, start):
    page = page_of(api, archive.secret)
    assert page["original"] is None
    assert api.get(f"pages/{page['id']}/original").status_code == 404
    assert api.get(f"{start(archive.library)}{page_of(api, archive.report)['original']}").status_code == 404


def test_paths_in_the_store_are_not_trusted(api, archive, start, tmp_path):
    allowed = tmp_path / "allowed"
    allowed.mkdir()
    shutil.copy(archive.secret, tmp_path / "outside.jpg")
    shutil.copy(archive.secret, allowed / "good.jpg")
    shutil.copy(archive.markup, allowed / "other.jpg")
    (allowed / "link.jpg").symlink_to(archive.secret)
    (allowed / "notes.txt").write_text("never indexed")
    statuses = {"good.jpg": 200, "other.jpg": 409}
    statuses |= dict.fromkeys(["link.jpg", "../outside.jpg", "notes.txt", "gone.jpg", "", "nul\0.jpg"], 404)

    [record] = archive.library.store.files(under=str(archive.secret))
    with Library(tmp_path / "store") as library:
        library.setup()
        with library.store.writer() as writer:
            for name in statuses:
                writer.put(replace(record, path=f"{allowed}/{name}"), archive.library.store.descriptions(record))
        pages = f"{start(library, [allowed])}api/pages"
        assert statuses == {
            page["path"].removeprefix(f"{allowed}/"): api.get(f"{pages}/{page['id']}/original").status_code
            for page in api.get(pages).json()["pages"]
        }


def test_the_description_covers_the_upload_and_its_answer(api, site):
    description = api.get(f"{site}openapi.json").json()
    [(media_type, body)] = description["paths"]["/api/search"]["post"]["requestBody"]["content"].items()
    schemas = description["components"]["schemas"]
    assert (media_type, schemas[body["schema"]["$ref"].split("/")[-1]]["required"]) == (
        "multipart/form-data",
        ["picture"],
    )
    assert {"path", "page", "score", "verdict", "corners", "color"} <= set(schemas["Hit"]["required"])
    assert api.get(f"{site}docs").status_code == 404


def test_scripts_are_typed_whatever_the_system_calls_them(api, site, monkeypatch):
    mimetypes.init()
    monkeypatch.setitem(mimetypes.types_map, ".js", "text/plain")
    assert api.get(f"{site}static/parts/stage.js").headers["content-type"] == "text/javascript; charset=utf-8"
    assert api.get(f"{site}static/..%2Fapp.py").status_code == 404


def test_a_store_that_is_made_anew_is_shown_anew(client, library, start, plant):
    url = start(library)
    picture = f"{url}api/pages/{client.get(f'{url}api/pages').json()['pages'][0]['id']}/picture?size=100"
    assert client.get(picture).status_code == 200
    with pickle.loads(pickle.dumps(library)) as other:
        other.tear_down()
        assert client.get(picture).status_code == client.get(f"{url}health").status_code == 503
        other.setup()
        plant(other, {"/new.pdf": {}})
    assert [page["path"] for page in client.get(f"{url}api/pages").json()["pages"]] == ["/new.pdf"]
    assert client.get(picture).status_code == 404


def test_files_are_listed_by_folder_from_any_place(client, library, start, plant, monkeypatch):
    library.remove([file.path for file in library.store.files()])
    inner = ["a b.pdf", "a/1.pdf", "a/2.pdf", "a/deep/3.pdf", "a0", "caf\udce9/x/y.pdf", "z.pdf"]
    plant(library, {f"/home/me/{name}": {"tags": ("even",) * (at % 2 == 0)} for at, name in enumerate(inner)})
    url = f"{start(library)}api/files"

    def listed(query):
        names, after = [], ""
        while after is not None:
            reply = client.get(f"{url}?count=2&after={after}&{query}").json()
            names += [file["folder"] + "/" if file["folder"] else file["path"] for file in reply["files"]]
            after = reply["next"]
        return [name.removeprefix("/home/me/") for name in names]

    assert listed("folders=false") == inner
    assert listed("folders=true") == ["a/", "caf\udce9/", "a b.pdf", "a0", "z.pdf"]
    assert listed("folders=true&tag=even") == ["a/", "a b.pdf", "a0", "z.pdf"]
    assert listed("folders=true&under=/home/me/a") == ["a/deep/", "a/1.pdf", "a/2.pdf"]
    assert listed("folders=true&name=.pdf") == ["a/", "caf\udce9/", "a b.pdf", "z.pdf"]
    assert listed("folders=true&under=/home/me/caf%E9") == ["caf\udce9/x/y.pdf"]
    assert listed("name=A") == ["a b.pdf", "a0"]
    with monkeypatch.context() as patch:
        patch.setattr(listing, "MOST_SORTED", 4)
        assert listed("folders=true") == ["a b.pdf", "a/", "a0", "caf\udce9/", "z.pdf"]

    plant(library, {"C:\\Scans\\1.tif": {}, "\\\\host\\share\\2.tif": {}, "bucket/3": {"document": "3"}})
    assert listed("folders=true") == ["C:/", "/home/", "\\\\host\\share/", "bucket/3"]
    assert listed("folders=true&under=C:") == ["C:\\Scans\\1.tif"]


def test_a_list_goes_on_after_its_last_page_is_removed(client, library, start):
    url = f"{start(library)}api/pages"
    every, first = (client.get(url, params={"count": count}).json() for count in (9, 1))
    library.remove(first["pages"][0]["path"])
    assert client.get(url, params={"after": first["next"]}).json()["pages"] == every["pages"][1:]
    assert client.get(url, params={"after": "nonsense"}).status_code == 400
