"""Turn a Word, PowerPoint or OpenDocument file into a PDF of the pages that it was last printed as."""

from esdocimg.reading.office.converter import find_converter, to_pdf
from esdocimg.reading.office.encryption import is_encrypted

__all__ = ["find_converter", "is_encrypted", "to_pdf"]
