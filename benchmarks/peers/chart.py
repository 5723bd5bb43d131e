"""The comparison as three bar charts in one SVG."""

from html import escape

PANELS = (
    ("r_at_1", "Right page first", "mean over the query sets, more is better", "{:.0f}%"),
    ("index_cpu_ms", "Indexing", "CPU time a page, less is better", "{:,.0f} ms"),
    ("search_ms", "Search", "median, less is better", "{:,.0f} ms"),
)
LEFT, TOP, PANEL, BAR, ROW = 220, 66, 250, 160, 30
OURS, OTHERS = "#0072b2", "#a9b1ba"


def chart(results: dict[str, dict]) -> str:
    width, height = LEFT + PANEL * len(PANELS), TOP + ROW * len(results) + 10
    parts = [f'<rect width="{width}" height="{height}" rx="8" fill="#fff"/>']
    for row, name in enumerate(results):
        weight = "bold" if name.startswith("esdocimg") else "normal"
        parts.append(_text(LEFT - 14, TOP + row * ROW + 14, name, f'text-anchor="end" font-weight="{weight}"'))
    for column, (key, title, note, form) in enumerate(PANELS):
        x, most = LEFT + column * PANEL, max(result[key] for result in results.values()) or 1
        parts += [_text(x, 28, title, 'font-weight="bold"'), _text(x, 46, note, 'font-size="11" fill="#57606a"')]
        for row, (name, result) in enumerate(results.items()):
            y, length = TOP + row * ROW, max(BAR * result[key] / most, 1)
            fill = OURS if name.startswith("esdocimg") else OTHERS
            parts.append(f'<rect x="{x}" y="{y}" width="{length:.1f}" height="19" fill="{fill}"/>')
            parts.append(_text(x + length + 6, y + 14, form.format(result[key])))
    style = 'font-family="Helvetica, Arial, sans-serif" font-size="14" fill="#1f2328"'
    head = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" {style}>'
    return "\n".join([head, "<title>esdocimg beside other methods</title>", *parts, "</svg>\n"])


def _text(x: float, y: float, text: str, attributes: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y}" {attributes}>{escape(text)}</text>'
