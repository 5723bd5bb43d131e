from .records import SortedDocument as SortedDocument
from .records import SortedPage as SortedPage
from .sheets import Stack as Stack
from .sorting import SortOptions as SortOptions
from .sorting import sort as sort
