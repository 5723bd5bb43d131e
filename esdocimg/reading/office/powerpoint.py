"""Settle a slide of a PowerPoint file, or its layout or master."""

from __future__ import annotations

from typing import Any

from lxml import etree


def settle(root: Any) -> bool:
    """Turn each field that holds a text, but for the slide's number, into a run. Tells whether there was any."""
    fields = [each for each in root.iter("{*}fld") if each.get("type") != "slidenum" and each.findtext("{*}t")]
    for field in fields:
        field.tag = etree.QName(etree.QName(field).namespace, "r").text
        field.attrib.clear()
        etree.strip_elements(field, "{*}pPr")
    return bool(fields)
