"""Bytes a page in an embedded store, by part.

python benchmarks/storage.py STORE
"""

import argparse
from contextlib import closing
from pathlib import Path

from esdocimg.stores import DEFAULT_INDEX, open_store
from esdocimg.stores.embedded import catalog, terms

PARTS = ("preview", "spots", "thumbnail", "strings")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("store", type=Path)
    parser.add_argument("--index", default=DEFAULT_INDEX)
    options = parser.parse_args()
    folder = options.store.absolute() / options.index
    with closing(open_store(options.store, index=options.index)) as store, closing(catalog.connect(folder)) as database:
        totals = store.totals()
        sizes = {part: database.execute(f"SELECT total(length({part})) FROM features").fetchone()[0] for part in PARTS}
    sizes["term index"] = sum(path.stat().st_size for path in (folder / terms.FOLDER).iterdir())
    sizes["records, colour keys and slack"] = totals.bytes - sum(sizes.values())
    if not totals.pages:
        parser.error("the store is empty")
    print(f"{totals.pages:,} pages\n\n| Part | KB a page |\n| --- | ---: |")
    for part, size in (*sizes.items(), ("all", totals.bytes)):
        print(f"| {part} | {size / totals.pages / 1000:.1f} |")


if __name__ == "__main__":
    main()
