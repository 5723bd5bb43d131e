"""Cut a sorted stack into a PDF for each document, which holds that document's pages and nothing else."""

from esdocimg.splitting.parts import Part, split

__all__ = ["Part", "split"]
