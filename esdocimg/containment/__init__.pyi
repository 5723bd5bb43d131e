from .finding import containing as containing
from .records import Occurrence as Occurrence
from .records import Occurrences as Occurrences
