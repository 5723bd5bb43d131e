"""Child processes, so that work runs on all cores and a crash or a hang costs one task."""

from esdocimg.workers.ordered import in_worker, ordered_map
from esdocimg.workers.pool import Pool, usable_cores

__all__ = ["Pool", "in_worker", "ordered_map", "usable_cores"]
