"""Keep the layers of copied pages hidden or shown as they were. Viewers ignore a layer that the file does not list."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from pikepdf import Array, Dictionary, Name, Pdf

from esdocimg.splitting.objects import dictionaries, entry, identity, imported, listed


def adopt_layers(target: Pdf, source: Pdf, used: set[Any]) -> None:
    """List in `target` the layers whose identity there is `used`, and no name or heading of any other."""
    if not used or not isinstance(theirs := entry(source.Root, "/OCProperties"), Dictionary):
        return
    theirs = imported(theirs, source, target)
    if "/OCProperties" not in target.Root:
        settings = Dictionary(OFF=[], Order=[], Locked=[], RBGroups=[], AS=[])
        target.Root.OCProperties = Dictionary(OCGs=[], D=settings)
    ours, settings = target.Root.OCProperties, entry(theirs, "/D")

    def own(groups: Any) -> list[Any]:
        return [group for group in _flattened(groups) if identity(group) in used]

    groups = own(entry(theirs, "/OCGs"))
    ours.OCGs.extend(groups)
    hidden = set(map(identity, own(entry(settings, "/OFF"))))
    if entry(settings, "/BaseState") == Name.OFF:
        hidden |= used - set(map(identity, own(entry(settings, "/ON"))))
    ours.D.OFF.extend(group for group in groups if identity(group) in hidden)
    for key in ("/Order", "/Locked"):
        ours.D[key].extend(own(entry(settings, key)))
    ours.D.RBGroups.extend(Array(rivals) for each in listed(entry(settings, "/RBGroups")) if (rivals := own(each)))
    for usage in dictionaries(entry(settings, "/AS")):  # Such as a watermark that shows only in print.
        if applied := own(entry(usage, "/OCGs")):
            usage.OCGs = Array(applied)
            ours.D.AS.append(usage)


def _flattened(groups: Any) -> Iterator[Any]:
    pending, seen = [groups], set()
    while pending:
        if not isinstance(item := pending.pop(), Array):
            yield item
        elif not item.is_indirect or item.objgen not in seen:
            seen.add(item.objgen)
            pending += listed(item)[::-1]
