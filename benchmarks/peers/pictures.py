"""Methods that describe a picture as a whole. Each is asked in all four turns."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from types import SimpleNamespace

import numpy as np
from PIL import Image, ImageOps

from benchmarks.peers import Peer, cpu
from benchmarks.shelves import Page, Query, render, scratch_index, sheets
from esdocimg.stores import Connection
from esdocimg.stores.server.client import Client

SIDE = 448
"""Pages and pictures are brought to this long side first: more than any of these methods looks at."""
HASH_SIDE = 16
"""256 bits. The default of 64 cannot tell pages of text apart."""
MODEL, MODEL_SIDE = "facebook/dinov2-small", 224


@contextmanager
def phash(library: list[Page]) -> Iterator[Peer]:
    import imagehash

    def bits(image: Image.Image) -> np.ndarray:
        return np.packbits(imagehash.phash(image, HASH_SIDE).hash)

    bits(Image.new("L", (SIDE, SIDE)))
    start = cpu()
    hashes = np.array([bits(page) for page in _rendered(library)])
    seconds = (cpu() - start) / len(library)

    def search(query: Query) -> tuple[str, int]:
        distances = [np.bitwise_count(hashes ^ bits(turn)).sum(axis=1) for turn in _turns(query)]
        return library[np.min(distances, axis=0).argmin()].name

    yield Peer(search, len(library), seconds, hashes[0].nbytes)


@contextmanager
def image_match(library: list[Page], server_url: str) -> Iterator[Peer]:
    """Its own signatures, words and query. The server's CPU is not counted."""
    from image_match.elasticsearch_driver import SignatureES
    from image_match.signature_database_base import make_record

    with closing(Client(server_url, Connection())) as client:

        def send(index: str, body: dict, size: int, **_: object) -> dict:
            return client.send("POST", f"/{index}/_search", body | {"size": size})

        # It was written for a client that no longer speaks to today's servers. No cut-off: only the rank counts here.
        matcher = SignatureES(SimpleNamespace(search=send), distance_cutoff=1.0)
        records = (
            make_record(str(number), matcher.gis, matcher.k, matcher.N, np.asarray(page))
            for number, page in enumerate(_rendered(library))
        )
        start = cpu()
        with scratch_index(client, {}, records) as matcher.index:
            seconds = (cpu() - start) / len(library)
            client.send("POST", f"/{matcher.index}/_flush")
            stats = client.send("GET", f"/{matcher.index}/_stats/segments,store")["_all"]["primaries"]

            def search(query: Query) -> tuple[str, int] | None:
                records = (make_record("", matcher.gis, matcher.k, matcher.N, np.asarray(t)) for t in _turns(query))
                hits = [hit for record in records for hit in matcher.search_single_record(record)]
                return library[int(min(hits, key=lambda hit: hit["dist"])["path"])].name if hits else None

            yield Peer(search, len(library), seconds, stats["store"]["size_in_bytes"] / len(library))


@contextmanager
def embedding(library: list[Page]) -> Iterator[Peer]:
    """The class token of the whole picture, squeezed into the model's square, compared by cosine."""
    import torch
    from transformers import AutoModel

    torch.set_num_threads(1)
    quick = torch.bfloat16 if torch.cpu.get_capabilities().get("avx512_bf16") else torch.float32
    model = AutoModel.from_pretrained(MODEL).to(quick).eval()
    mean, deviation = np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], np.float32) * 255

    def vectors(images: list[Image.Image]) -> np.ndarray:
        pixels = (np.array([image.resize((MODEL_SIDE, MODEL_SIDE)) for image in images]) - mean) / deviation
        with torch.inference_mode():
            tokens = model(torch.from_numpy(pixels).permute(0, 3, 1, 2).to(quick)).pooler_output
        return torch.nn.functional.normalize(tokens.float()).numpy()

    vectors([Image.new("RGB", (SIDE, SIDE))])
    start = cpu()
    stored = np.vstack([vectors([page]) for page in _rendered(library)])
    seconds = (cpu() - start) / len(library)

    def search(query: Query) -> tuple[str, int]:
        return library[(vectors(_turns(query)) @ stored.T).max(axis=0).argmax()].name

    yield Peer(search, len(library), seconds, stored[0].nbytes)


def _rendered(library: list[Page]) -> Iterator[Image.Image]:
    return (Image.fromarray(render(sheet, SIDE)) for sheet in sheets(library))


def _turns(query: Query) -> list[Image.Image]:
    with Image.open(query.picture) as file:
        file.draft("RGB", (SIDE, SIDE))
        image = ImageOps.exif_transpose(file).convert("RGB")
    image.thumbnail((SIDE, SIDE))
    return [image.rotate(degrees, expand=True) for degrees in (0, 90, 180, 270)]
