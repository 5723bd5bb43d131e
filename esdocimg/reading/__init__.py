"""Turn files, bytes, Pillow images and arrays into upright RGB pages."""

from esdocimg.reading.pictures import OpenFiles, OpenPicture, Picture, PicturePage, open_picture, read_page

__all__ = ["OpenFiles", "OpenPicture", "Picture", "PicturePage", "open_picture", "read_page"]
