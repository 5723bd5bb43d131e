"""Settle the content or the styles of an OpenDocument file. The markup is that of ODF 1.3, part 3, 5.5 and 7."""

from __future__ import annotations

from typing import Any

from lxml import etree

_TEXT = "{urn:oasis:names:tc:opendocument:xmlns:text:1.0}"
_SENDER = (
    *("firstname", "lastname", "initials", "title", "position", "email", "phone-private", "fax", "company"),
    *("phone-work", "street", "city", "postal-code", "country", "state-or-province"),
)
_FIELDS = (
    *("date", "time", "file-name", "template-name", "author-name", "author-initials", "initial-creator", "creator"),
    *("creation-date", "creation-time", "modification-date", "modification-time", "print-date", "print-time"),
    *("printed-by", "editing-cycles", "editing-duration", "user-defined", "database-display", "database-name"),
    *(f"sender-{name}" for name in _SENDER),
)
"""The fields whose text depends on the day, the user, the language or the place of the file."""
_CHANGES = ("tracked-changes", "change", "change-start", "change-end")
"""Deleted text lies in the first of these, and no longer in the body, where the others mark the places."""


def settle(root: Any) -> bool:
    """Accept the tracked changes, and turn fields into their text. Tells whether there was any of either."""
    changes = [_TEXT + name for name in _CHANGES]
    changed = next(root.iter(*changes), None) is not None
    etree.strip_elements(root, *changes, with_tail=False)
    fields = [each for each in root.iter(*(_TEXT + name for name in _FIELDS)) if each.text]
    for field in fields:
        field.tag = f"{_TEXT}span"
        field.attrib.clear()
    return changed or bool(fields)
