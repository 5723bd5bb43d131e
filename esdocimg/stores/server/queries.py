"""The bodies of queries. Nothing here does I/O."""

from __future__ import annotations

import json
import unicodedata
from typing import Any

from esdocimg.stores import keys
from esdocimg.stores.fields import Condition, Kinds, bounds
from esdocimg.stores.protocol import Ask, ColorFilter, Scope
from esdocimg.stores.server.documents import mappable, readable

Json = dict[str, Any]

COLOR_OFFSET = 1.0
"""Added to the Tanimoto similarity, which may be negative, while a score may not."""

BEST_FIRST: list[Json] = [{"_score": {"order": "desc"}}, {"id": "asc"}]

PAGES: Json = {"exists": {"field": "page"}}
"""Leaves out the traces of files that are gone."""

MAX_CLAUSES = 1024
"""In one query: the least that any server allows."""

_LIMITS = {"<": "lt", "<=": "lte", ">": "gt", ">=": "gte"}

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
            "query": within or PAGES,
            "script": {"source": _TANIMOTO, "params": params},
            "min_score": COLOR_OFFSET + color.threshold,
        }
    }


def files(source: str | None, under: str | None) -> Json:
    """Pages and traces alike."""
    return {"bool": {"filter": [{"term": {"filters": key}} for key in keys.scope_filters(Scope(under=under), source)]}}


def scoped(scope: Scope, kinds: Kinds) -> Json:
    """The pages in a scope, scored by colour if it has one."""
    filters = [PAGES, *({"term": {"filters": value}} for value in keys.scope_filters(scope))]
    filters += [_condition(condition, kinds) for condition in scope.where]
    if scope.ids is not None:
        filters.append({"terms": {"document": [readable(id) for id in scope.ids]}})
    if scope.filter is not None:
        filters.append(json.loads(scope.filter))
    query: Json = {"bool": {"filter": filters}}
    return query if scope.color is None else color_query(scope.color, query)


def listing(within: Json, first_pages: bool, named: str) -> Json:
    filters = [within, {"term": {"page": 1}}] if first_pages else [within]
    if named:  # macOS keeps accents apart from their letters.
        spellings = {unicodedata.normalize("NFC", named), unicodedata.normalize("NFD", named)}
        patterns = [f".*{''.join(map(_either_case, spelling))}.*" for spelling in sorted(spellings)]
        filters.append({"bool": {"should": [{"regexp": {"name": {"value": pattern}}} for pattern in patterns]}})
    return {"bool": {"filter": filters}}


def _either_case(character: str) -> str:
    """In Lucene's regular expressions, whose own `case_insensitive` knows only ASCII."""
    cases = sorted({each for each in (character, character.lower(), character.upper()) if len(each) == 1})
    return f"[{''.join(cases)}]" if character.isalnum() else f"\\{character}"


def _condition(condition: Condition, kinds: Kinds) -> Json:
    """`term` and `range` take a field's name and its value as they are, with no syntax in either."""
    if (kind := kinds.get(condition.name)) is None:
        return {"match_none": {}}
    name = f"fields.{condition.name}"
    tests = {operator: mappable(value) for operator, value in bounds(condition, kind)}
    if "=" in tests:
        return {"term": {name: {"value": tests["="]}}}
    limits: Json = {_LIMITS[operator]: value for operator, value in tests.items()}
    if kind == "date":
        limits = {limit: str(value) for limit, value in limits.items()} | {"format": "epoch_millis"}
    return {"range": {name: limits}}


def _clauses(query: Any) -> int:
    """The most clauses that a filter comes to. A comparison of numbers or dates is two: apache/lucene#14756."""
    if isinstance(query, list):
        return sum(map(_clauses, query))
    if not isinstance(query, dict):
        return 0
    if isinstance(query.get("bool"), dict):
        return _clauses([*query["bool"].values()])
    return _clauses(query["script_score"].get("query")) if isinstance(query.get("script_score"), dict) else 2


def ranking(ask: Ask, top: int, within: Json | None, scripted: bool) -> Json:
    """The terms are ready-made grams, so they bypass the field's analyzer. No stored field is read.

    Where many filters leave no room for all the terms, the last are left out, but never more than half of the limit.
    """
    terms = ask.terms[: max(MAX_CLAUSES - _clauses(within), MAX_CLAUSES // 2)]
    query: Json = {"match": {ask.field: {"query": " ".join(terms), "analyzer": "whitespace"}}}
    if within is not None:
        query = {"bool": {"must": query, "filter": within}}
    body = {"query": query, "size": top, "sort": BEST_FIRST, "stored_fields": "_none_", "track_total_hits": False}
    # A scripted similarity shares its state between threads. Collapsing, here on a unique field, makes Elasticsearch
    # score a shard's segments one after another: see SearchSourceBuilder.supportsParallelCollection.
    return body | {"collapse": {"field": "id"}} if scripted else body
