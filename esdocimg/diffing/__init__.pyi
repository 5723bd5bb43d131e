from .documents import diff as diff
from .pairing import pair as pair
from .records import PageDiff as PageDiff
