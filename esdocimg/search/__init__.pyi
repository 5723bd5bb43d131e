from .batch import search_all as search_all
from .pipeline import search as search
from .query import Query as Query
from .records import ColorHit as ColorHit
from .records import Hit as Hit
from .records import SearchResult as SearchResult
from .retrieval import retrieve as retrieve
