"""Keep a small store of the current format: `python -m tests.formats.make OPENSEARCH_URL FOLDER [COMMAND]`.

It writes N.zip beside this file, with an embedded store, a server's index as JSON, and the originals. They are indexed
from FOLDER, which must not exist and whose path the stores keep, by COMMAND, which may be another version's esdocimg.
"""

import json
import shutil
import subprocess
import sys
import tempfile
import zipfile
from contextlib import closing
from pathlib import Path

from esdocimg import samples
from tests.reading.samples import drawn_pdf, encoded, text_lines, text_pdf
from tests.servers.proxy import Upstream

INDEX = "esdocimg-kept-format"


def originals():
    def report(canvas):
        for seed in (1, 2):
            canvas.setFontSize(11)
            for row, line in enumerate(text_lines(seed, 16)):
                canvas.drawString(30, 360 - 20 * row, line)
            canvas.showPage()
        canvas.showPage()

    return {
        "tax/report.pdf": drawn_pdf(report),
        "tax/locked.pdf": text_pdf(3, encrypt="sesame"),
        "photo é.jpg": encoded(samples.photograph(samples.page(4)).reduce(3), "JPEG", quality=50),
    }


def main(url, folder, *command):
    folder = Path(folder)
    folder.mkdir()
    with tempfile.TemporaryDirectory() as scratch, closing(Upstream(url)) as server:
        try:
            kept = Path(scratch, "kept")
            Path(scratch, "password").write_text("sesame")
            (folder / "tax").mkdir()
            for name, content in originals().items():
                (folder / name).write_bytes(content)
            shutil.copytree(folder, kept / "originals")
            for store in (["--store", kept / "store"], ["--store", f"opensearch+{url}", "--index", INDEX]):
                esdocimg = [*(command or [sys.executable, "-m", "esdocimg"]), "index", *store, "--source", "laptop"]
                password = ["--password-file", Path(scratch, "password"), "--store-locked"]
                subprocess.run([*esdocimg, folder / "tax", "--tag", "tax", *password], check=True)
                subprocess.run([*esdocimg, folder], check=True)
            index = server.json("GET", f"/{INDEX}")[INDEX]
            settings = {name: index["settings"]["index"][name] for name in ("analysis", "similarity")}
            hits = server.json("GET", f"/{INDEX}/_search?size=100")["hits"]["hits"]
            documents = {hit["_id"]: hit["_source"] for hit in hits}
            body = {"settings": settings, "mappings": index["mappings"]}
            (kept / "server.json").write_text(json.dumps({"index": body, "documents": documents}))
        finally:
            server.json("DELETE", f"/{INDEX}")
            shutil.rmtree(folder)
        version = index["mappings"]["_meta"]["format"]
        with zipfile.ZipFile(Path(__file__).with_name(f"{version}.zip"), "w", zipfile.ZIP_DEFLATED) as archive:
            for path in sorted(kept.rglob("*")):
                archive.write(path, path.relative_to(kept))


if __name__ == "__main__":
    main(*sys.argv[1:])
