from .correspondences import Anchors as Anchors
from .correspondences import Fit as Fit
from .correspondences import Matcher as Matcher
from .pair import Pair as Pair
from .pair import align as align
from .pair import register as register
from .passages import Passage as Passage
from .placing import located as located
