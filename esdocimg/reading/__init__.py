"""Turn files, bytes, Pillow images and arrays into upright RGB pages."""

from esdocimg.reading.pictures import Picture, read_page, read_pictures

__all__ = ["Picture", "read_page", "read_pictures"]
