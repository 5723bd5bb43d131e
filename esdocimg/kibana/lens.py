"""Lens charts, as a dashboard holds them by value."""

from __future__ import annotations

from typing import Any

Json = dict[str, Any]

LAYER = "pages"
LAYER_REFERENCE = f"indexpattern-datasource-layer-{LAYER}"
_RECORDS = "___records___"
_BARS = 10


def total(label: str, distinct: str | None = None) -> Json:
    """One number: the count of pages, or of a field's distinct values."""
    display = {"layerId": LAYER, "layerType": "data", "metricAccessor": "value"}
    return _chart("lnsMetric", {"value": _measure(label, distinct)}, display)


def pages_over_time(field: str) -> Json:
    params = {"interval": "auto", "includeEmptyRows": True, "dropPartials": False}
    column = {"operationType": "date_histogram", "dataType": "date", "scale": "interval", "params": params}
    return _bars("bar", field, column)


def pages_by(field: str) -> Json:
    params = {
        "size": _BARS,
        "orderBy": {"type": "column", "columnId": "value"},
        "orderDirection": "desc",
        "otherBucket": True,
        "missingBucket": False,
        "parentFormat": {"id": "terms"},
    }
    column = {"operationType": "terms", "dataType": "string", "scale": "ordinal", "params": params}
    return _bars("bar_horizontal", field, column)


def _measure(label: str, distinct: str | None = None) -> Json:
    return {
        "label": label,
        "customLabel": True,
        "operationType": "unique_count" if distinct else "count",
        "sourceField": distinct or _RECORDS,
        "dataType": "number",
        "scale": "ratio",
        "isBucketed": False,
    }


def _bars(series: str, field: str, column: Json) -> Json:
    layer = {"layerId": LAYER, "layerType": "data", "seriesType": series, "xAccessor": "group", "accessors": ["value"]}
    display = {
        "layers": [layer],
        "preferredSeriesType": series,
        "legend": {"isVisible": False, "position": "right"},
        "valueLabels": "show",
        "axisTitlesVisibilitySettings": {"x": False, "yLeft": False, "yRight": False},
    }
    group = {**column, "label": field, "sourceField": field, "isBucketed": True}
    return _chart("lnsXY", {"group": group, "value": _measure("Pages")}, display)


def _chart(kind: str, columns: Json, display: Json) -> Json:
    layer = {"columns": columns, "columnOrder": list(columns), "incompleteColumns": {}}
    state = {
        "datasourceStates": {"formBased": {"layers": {LAYER: layer}}},
        "visualization": display,
        "query": {"language": "kuery", "query": "page:*"},  # The tags of a file that is gone are in no page.
        "filters": [],
        "internalReferences": [],
        "adHocDataViews": {},
    }
    return {"title": "", "type": "lens", "visualizationType": kind, "state": state}
