from .records import Occurrence as Occurrence
from .records import Occurrences as Occurrences
from .sweep import containing as containing
