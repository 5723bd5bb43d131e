"""The bodies of queries. Nothing here does I/O."""

from __future__ import annotations

from typing import Any

from esdocimg.stores import keys
from esdocimg.stores.protocol import Ask, ColorFilter, Scope

Json = dict[str, Any]

COLOR_OFFSET = 1.0
"""Added to the Tanimoto similarity, which may be negative, while a score may not."""

BEST_FIRST: list[Json] = [{"_score": {"order": "desc"}}, {"id": "asc"}]

_TANIMOTO = (
    "double shared = 0; double squares = params.squares; "
    "for (int i = 0; i < params.fields.size(); i++) { "
    "double value = doc[params.fields[i]].value; shared += value * params.key[i]; squares += value * value; } "
    f"return {COLOR_OFFSET} + (squares == 0 ? 1.0 : shared / (squares - shared));"
)


def color_query(color: ColorFilter, within: Json | None = None) -> Json:
    """Pages that pass the filter, scored by COLOR_OFFSET plus the Tanimoto similarity a·b / (a·a + b·b - a·b)."""
    from esdocimg.features.colors import FEATURE_SETS

    features = FEATURE_SETS[color.features]
    key = [float(color.key[feature]) for feature in features]
    params = {"fields": [f"color.f{feature}" for feature in features], "key": key, "squares": sum(x * x for x in key)}
    return {
        "script_score": {
            "query": within or {"match_all": {}},
            "script": {"source": _TANIMOTO, "params": params},
            "min_score": COLOR_OFFSET + color.threshold,
        }
    }


def scoped(scope: Scope, source: str | None = None) -> Json:
    """The pages in a scope, scored by colour if it has one."""
    filters = [{"term": {"filters": value}} for value in keys.scope_filters(scope, source)]
    query: Json = {"bool": {"filter": filters}} if filters else {"match_all": {}}
    return query if scope.color is None else color_query(scope.color, query)


def ranking(ask: Ask, top: int, scope: Scope) -> Json:
    """The terms are ready-made grams, so they bypass the field's analyzer. No stored field is read."""
    query: Json = {"match": {ask.field: {"query": " ".join(ask.terms), "analyzer": "whitespace"}}}
    if scope != Scope():
        query = {"bool": {"must": query, "filter": scoped(scope)}}
    return {"query": query, "size": top, "sort": BEST_FIRST, "stored_fields": "_none_", "track_total_hits": False}
