from .documents import diff as diff
from .documents import diff_files as diff_files
from .ignoring import Ignored as Ignored
from .pairing import pair as pair
from .records import PageDiff as PageDiff
