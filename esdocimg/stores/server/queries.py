"""The bodies of queries. Nothing here does I/O."""

from __future__ import annotations

import json
import unicodedata
from collections.abc import Iterator, Sequence
from datetime import timedelta
from typing import Any

from esdocimg.stores import keys
from esdocimg.stores.conditions import MAX_TEXTS, Criterion
from esdocimg.stores.fields import EPOCH
from esdocimg.stores.protocol import Ask, ColorFilter, Scope
from esdocimg.stores.server.documents import mappable, mark_key, readable

Json = dict[str, Any]

COLOR_OFFSET = 1.0
"""Added to the Tanimoto similarity, which may be negative, while a score may not."""

BEST_FIRST: list[Json] = [{"_score": {"order": "desc"}}, {"id": "asc"}]

BY_PATH = {"path": "asc", "id": "asc"}

PAGES: Json = {"exists": {"field": "page"}}
"""Leaves out the traces of files that are gone."""

MAX_CLAUSES = 1024
"""In one query: the least that any server allows."""

_MAX_VALUES = 65_536
"""In one `terms` query."""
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


def scoped(scope: Scope, criteria: Sequence[Criterion] = ()) -> Json:
    """The pages in a scope, whose conditions come as `criteria`, scored by colour if it has one."""
    filters = [PAGES, *({"term": {"filters": value}} for value in keys.scope_filters(scope))]
    filters += [query for each in criteria for query in _passing(each)]
    if scope.ids is not None:
        filters.append(_any_of("document", scope.ids))
    if scope.filter is not None:
        filters.append(json.loads(scope.filter))
    query: Json = {"bool": {"filter": filters}}
    return query if scope.color is None else color_query(scope.color, query)


def listing(within: Json, first_pages: bool, named: str) -> Json:
    filters = [within, {"term": {"page": 1}}] if first_pages else [within]
    for word in dict.fromkeys(named.split()):  # macOS keeps accents apart from their letters.
        spellings = {unicodedata.normalize("NFC", word), unicodedata.normalize("NFD", word)}
        patterns = [f".*{''.join(map(_either_case, spelling))}.*" for spelling in sorted(spellings)]
        filters.append({"bool": {"should": [{"regexp": {"name": {"value": pattern}}} for pattern in patterns]}})
    return {"bool": {"filter": filters}}


def in_folders(within: Json, folders: Sequence[str]) -> Json:
    """Of the pages `within`, those whose files lie directly in one of these folders."""
    return {"bool": {"filter": [within, _any_of("folder", folders)]}}


def _either_case(character: str) -> str:
    """In Lucene's regular expressions, whose own `case_insensitive` knows only ASCII."""
    cases = sorted({each for each in (character, character.lower(), character.upper()) if len(each) == 1})
    return f"[{''.join(cases)}]" if character.isalnum() else f"\\{character}"


def _passing(wanted: Criterion) -> Iterator[Json]:
    """`term`, `terms` and `range` take a field's name and its values as they are, with no syntax in either."""
    name = f"fields.{wanted.name}"
    tests = {operator: mappable(value, wanted.kind) for operator, value in wanted.limits or ()}
    if "=" in tests:
        yield {"term": {name: {"value": tests["="]}}}
    elif tests:
        limits: Json = {_LIMITS[operator]: value for operator, value in tests.items()}
        if wanted.kind == "date":  # A server misreads some negative `epoch_millis`.
            limits = {limit: EPOCH + timedelta(milliseconds=value) for limit, value in limits.items()}
            limits = {limit: when.isoformat(timespec="milliseconds") for limit, when in limits.items()}
        yield {"range": {name: limits}}
    if wanted.among is not None:
        yield _any_of(name, wanted.among)
    if wanted.mark is not None:
        yield {"term": {"filters": mark_key(wanted.name, wanted.mark)}}
    if wanted.lacks_mark is not None:
        yield {"bool": {"must_not": {"term": {"filters": mark_key(wanted.name, wanted.lacks_mark)}}}}


def _any_of(field: str, values: Sequence[str]) -> Json:
    parts = [values[start : start + _MAX_VALUES] for start in range(0, len(values) or 1, _MAX_VALUES)]
    return {"bool": {"should": [{"terms": {field: list(map(readable, part))}} for part in parts]}}


def distinct_texts(name: str, no_bare_digits: bool) -> Json:
    """A search for `conditions.Texts`. The server caches its answer until the index changes."""
    terms = {"field": f"fields.{name}", "size": MAX_TEXTS, "shard_size": MAX_TEXTS}
    return {"size": 0, "aggs": {"texts": {"terms": terms | ({"exclude": "[0-9]+"} if no_bare_digits else {})}}}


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
