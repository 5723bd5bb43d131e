from .extraction import extract as extract
from .naming import Entries as Entries
from .naming import NamedEntries as NamedEntries
from .records import Extraction as Extraction
from .records import FormEntry as FormEntry
from .saving import save_pictures as save_pictures
