"""Links and queries that run in Kibana with nothing but the cluster."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import TYPE_CHECKING
from urllib.parse import quote, urlencode

from esdocimg.kibana.address import parse_address
from esdocimg.kibana.lens import Json
from esdocimg.kibana.objects import COLUMNS, object_id
from esdocimg.stores.protocol import MAX_TERMS, ColorFilter
from esdocimg.stores.server.queries import color_query

if TYPE_CHECKING:
    from esdocimg.features.strings import Strings

_HEX = str.maketrans(":;<=>?", "abcdef")
"""The index reads a to f as the last six symbols, most of which mean something else in Lucene's syntax."""


def discover_link(
    url: str, index: str, ids: Sequence[str], *, space: str | None = None, opensearch: bool = False
) -> str:
    """A link to Discover that shows just these pages, in this order: each one's boost is its score.

    OpenSearch Dashboards lets a saved search overrule the link's query (its issue 9016), so there the link names the
    index pattern and the columns itself.
    """
    address = parse_address(url, space)
    boosted = " OR ".join(f"{page}^{len(ids) - rank}" for rank, page in enumerate(ids))
    query, sort = f"filters:!(),query:(language:lucene,query:'_id:({boosted})')", "sort:!(!(_score,desc))"
    if opensearch:
        view = f"discover:(columns:!({','.join(COLUMNS)},id),isDirty:!f,{sort})"
        pattern = f"metadata:(indexPattern:'{object_id('index-pattern', index, address.space)}',view:discover)"
        path, states = (
            "data-explorer/discover#",
            {"_a": f"({view},{pattern})", "_g": "(filters:!())", "_q": f"({query})"},
        )
    else:
        path, states = f"discover#/view/{object_id('search', index, address.space)}", {"_a": f"({query},{sort})"}
    # Brackets and quotes are escaped too, because terminals end a link at them.
    return f"{address.url}/app/{path}?{urlencode(states, safe=':,', quote_via=quote)}"


def discover_query(strings: Strings, words: Sequence[str], ngram: int) -> str | None:
    """One search in Lucene's syntax for the visual words, and for as many n-grams as the clause limit leaves room."""
    texts = _texts(strings, ngram, MAX_TERMS - len(words)) | ({"words": " ".join(words)} if words else {})
    return " OR ".join(f"{field}:({text})" for field, text in texts.items()) or None


def dev_tools_request(index: str, strings: Strings, ngram: int, color: ColorFilter) -> str:
    """Two requests for the Console: the n-gram search, if there is a string for it, and the colour filter."""
    requests = []
    if matches := [{"match": {field: text}} for field, text in _texts(strings, ngram, MAX_TERMS).items()]:
        title = f"Pages that share {ngram}-grams of symbols, by BM25"
        requests.append(_request(title, index, {"bool": {"should": matches}}))
    title = f"Pages whose Tanimoto similarity ({color.features}) is at least {color.threshold:g}; _score is that plus 1"
    requests.append(_request(title, index, color_query(color)))
    return "\n\n".join(requests)


def _request(title: str, index: str, query: Json) -> str:
    return f'# {title}\nGET {index}/_search\n{{\n  "_source": ["path", "page"],\n  "query": {json.dumps(query)}\n}}'


def _texts(strings: Strings, ngram: int, left: int) -> dict[str, str]:
    """Each field's strings, the longest lines first, cut off where their n-grams come to `left`."""
    fields = {"lines": sorted(strings.lines, key=len, reverse=True), "profiles": [strings.rows, strings.columns]}
    texts = {}
    for field, candidates in fields.items():
        kept = []
        for string in candidates:
            if (grams := min(len(string) - ngram + 1, left)) > 0:
                kept.append(string[: grams + ngram - 1].translate(_HEX))
                left -= grams
        if kept:
            texts[field] = " ".join(kept)
    return texts
