"""Turn a Word, PowerPoint or OpenDocument file into a PDF of the pages that it was last printed as."""

from esdocimg.reading.office.converter import find_converter, to_pdf

__all__ = ["find_converter", "to_pdf"]
