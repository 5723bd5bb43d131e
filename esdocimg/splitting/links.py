"""Keep the links between copied pages, and drop those that lead to pages left behind."""

from __future__ import annotations

from typing import Any

from pikepdf import Array, Dictionary, Name, NameTree, Pdf, String

from esdocimg.splitting.objects import dictionaries, entry, identity, listed


def adopt_links(source: Pdf, indices: list[int], pages: list[Any]) -> None:
    """Mend the links on `pages`, which are copies of those at `indices`. Named destinations become explicit ones."""
    copies = {identity(source.pages[index].obj): page for index, page in zip(indices, pages, strict=True)}
    own = set(map(identity, pages))
    for page in pages:
        kept = []
        for annotation in dictionaries(entry(page, "/Annots")):
            goes = entry(annotation, "/A", "/S") == Name.GoTo
            holder, key = (annotation.A, "/D") if goes else (annotation, "/Dest")
            if isinstance(name := entry(holder, key), Name | String) and (place := _named(source, name)):
                view = [each for each in place[1:] if not isinstance(each, Array | Dictionary)]
                holder[key] = Array([copies.get(identity(place[0])), *view])
            leads_away = key in holder and not any(identity(each) in own for each in listed(holder[key]))
            if not (leads_away and entry(annotation, "/Subtype") == Name.Link):
                kept.append(annotation)
        if "/Annots" in page:
            page.Annots = Array(kept)


def _named(pdf: Pdf, name: Any) -> list[Any]:
    """The page and the view of a named destination."""
    if isinstance(name, Name):
        found = entry(pdf.Root, "/Dests", name)  # type: ignore[arg-type]
    elif isinstance(tree := entry(pdf.Root, "/Names", "/Dests"), Dictionary):
        found = NameTree(tree if tree.is_indirect else pdf.make_indirect(tree)).get(str(name))
    else:
        return []
    return listed(entry(found, "/D") if isinstance(found, Dictionary) else found)
