from .comparing import Context as Context
from .comparing import compare as compare
from .containing import presence as presence
from .pages import PageSource as PageSource
from .pages import compare_pages as compare_pages
from .records import SEVERITY as SEVERITY
from .records import Difference as Difference
from .result import Comparison as Comparison
