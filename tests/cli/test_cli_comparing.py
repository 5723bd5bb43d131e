import shutil
from pathlib import Path

from PIL import Image, ImageDraw

from esdocimg import samples

HOSTILE = "<img src=x onerror=alert(1)>.png"


def test_diff_lists_and_draws_a_change_and_spares_its_inputs(run):
    page = samples.page(1)
    page.save("sent.png", compress_level=1)
    ImageDraw.Draw(page).rectangle((400, 232, 470, 260), "white")
    page.save("back.png", compress_level=1)
    shown = run("diff", "sent.png", "back.png", "--show", "changes.jpg")
    assert shown.code == 1
    assert shown.out.splitlines()[0] == "The print differs"
    assert "changed print" in shown.out and "14% down" in shown.out
    with Image.open("changes.jpg") as drawing:
        assert drawing.width > 1000
    assert run("diff", "sent.png", "back.png", "--show", "back.png").code == 2
    assert run("diff", "sent.png", "absent.png").code == 3


def test_diff_gives_a_line_and_a_drawing_for_each_page(run):
    pages = [samples.page(seed).reduce(2) for seed in (1, 2)]
    pages[0].save("both.tif", save_all=True, append_images=pages[1:])
    shown = run("diff", "both.tif", "both.tif", "--json", "--show", "drawn.jpg")
    assert (shown.code, [(line["page"], line["verdict"]) for line in shown.lines]) == (0, [(1, "same"), (2, "same")])
    assert sorted(path.name for path in Path().glob("drawn*")) == ["drawn-1.jpg", "drawn-2.jpg"]


def test_duplicates_prints_groups_and_writes_a_report_in_which_names_stay_text(run, files, monkeypatch):
    monkeypatch.setenv("ESDOCIMG_STORE", "store")
    Path("files").mkdir()
    for name in ("plain.png", HOSTILE):
        shutil.copy(files / "notes/orchard.png", Path("files", name))
    assert run("duplicates").code == 4
    run("index", "files", "--workers", 1)
    shown = run("duplicates", "--html", "report.html", "--workers", 1)
    assert (shown.code, "identical file" in shown.out, "1 duplicate in 1 group" in shown.err) == (0, True, True)
    report = Path("report.html").read_text("utf-8")
    assert (report.count("<img"), "&lt;img src=x" in report) == (1, True)
    assert all(words in report for words in ("Searched", "Left out", "Failed", "2 related files in 1 group"))
    [line] = run("duplicates", "--files", "--json", "--workers", 1).lines
    assert [(file["relation"], file["pages_differing"]) for file in line["files"]] == [("original", []), ("copy", [])]
    assert run("duplicates", "--files", "--workers", 1).out.split()[:2] == ["keep", "original"]
    [line] = run("duplicates", "--json", "--html", "report.html", "--workers", 1).lines
    assert {(Path(page["path"]).name, page["page"]) for page in line["pages"]} == {("plain.png", 1), (HOSTILE, 1)}
    assert run("duplicates", "--html", "files/plain.png").code == 2
