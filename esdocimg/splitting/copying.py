"""Copy pages from one PDF into another, with what they show and nothing of the pages left behind.

pikepdf copies all that a page leads to, short of other pages. So the copy is then cut back to what is its own.
"""

from __future__ import annotations

from typing import Any

from pikepdf import Array, Dictionary, Name, Pdf, Stream

from esdocimg.splitting.fields import adopt_fields
from esdocimg.splitting.images import detach
from esdocimg.splitting.layers import adopt_layers
from esdocimg.splitting.links import adopt_links
from esdocimg.splitting.objects import dictionaries, entry, identity, imported, listed, reachable
from esdocimg.splitting.resources import ResourceUse
from esdocimg.workers.child import sign_of_life

_BOXES = {"/MediaBox", "/CropBox", "/BleedBox", "/TrimBox", "/ArtBox", "/Rotate", "/UserUnit", "/VP"}
_OF_A_PAGE = _BOXES | {"/Type", "/Parent", "/Contents", "/Resources", "/Group", "/Annots", "/Tabs", "/AF"}
"""A page's other entries, such as its thumbnail, articles and an editor's data, may show or name other pages."""
_UNSEEN = {"/Metadata", "/PieceInfo", "/Alternates", "/OPI", "/StructParent", "/StructParents", "/PTEX.InfoDict"}
"""The entries of a stream that tell where it comes from."""
_TREE_LINKS = {"/Parent": Dictionary, "/P": Dictionary, "/Kids": Array, "/Rect": Array, "/FT": Name}
"""One of these marks an annotation, a field, a bookmark or a structure element, which need not state their /Type."""


def copy_pages(target: Pdf, source: Pdf, indices: list[int]) -> None:
    """Append pages to `target`, which afterwards no longer needs `source`."""
    pages = []
    for index in indices:
        target.pages.append(source.pages[index])
        pages.append(page := target.pages[-1].obj)
        for key in set(page.keys()) - _OF_A_PAGE:
            del page[key]
        if "/Annots" in page:
            given = dictionaries(page.Annots)
            page.Annots = Array(each if each.is_indirect else target.make_indirect(each) for each in given)
        sign_of_life()
    adopt_links(source, indices, pages)
    annotations = [each for page in pages for each in listed(entry(page, "/Annots"))]
    fields = adopt_fields(target, source, [each for each in annotations if entry(each, "/Subtype") == Name.Widget])
    own = set(map(identity, [*pages, *annotations, *fields]))
    use, layers = ResourceUse(target, pages), set()
    extras = [entry(target.Root, "/AcroForm", "/DR"), _output_intents(target, source)]

    trees = [page.Parent for page in pages]
    for page in pages:
        del page["/Parent"]  # It leads to the pages of other sources, which are finished.
    for value in reachable(*pages, *extras):
        use.prune(value)
        _sever(value, own)
        if isinstance(value, Stream):
            for key in _UNSEEN & set(value.keys()):
                del value[key]
            detach(value, target)
            sign_of_life()
        elif entry(value, "/Type") == Name.OCG:
            layers.add(identity(value))
    for page, tree in zip(pages, trees, strict=True):
        page.Parent = tree
    adopt_layers(target, source, layers)


def _output_intents(target: Pdf, source: Pdf) -> Any:
    """Copy the colour profile that the first source to have one is meant for."""
    if "/OutputIntents" in target.Root or not isinstance(intents := entry(source.Root, "/OutputIntents"), Array):
        return None
    target.Root.OutputIntents = imported(intents, source, target)
    return target.Root.OutputIntents


def _sever(value: Any, own: set[Any]) -> None:
    """Take out of a container its references to other pages' annotations and fields, and to the file's trees."""

    def is_foreign(item: Any) -> bool:
        if not isinstance(item, Dictionary) or identity(item) in own:
            return False
        in_a_tree = item.is_indirect and any(isinstance(item.get(key), kind) for key, kind in _TREE_LINKS.items())
        return in_a_tree or item.get("/Type") == Name.Catalog or item.get("/S") == Name.Thread

    if isinstance(value, Array):
        for at in reversed([at for at, item in enumerate(listed(value)) if is_foreign(item)]):
            del value[at]
    else:
        for key in [key for key, item in value.items() if is_foreign(item)]:
            del value[key]
