from .comparisons import draw_comparison as draw_comparison
from .results import draw_result as draw_result
