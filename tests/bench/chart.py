"""Bar charts in SVG."""

from html import escape

COLOURS = ["#6aa5dd", "#3f82c4", "#174a85", "#eab074", "#d9822b", "#d5d8dc"]
WIDTH, LABELS, BAR, GAP = 720, 80, 13, 14


def bars(title: str, series: list[str], panels: dict[str, list[float]]) -> str:
    """Each panel has a value for each series, and a scale of its own that starts at zero."""
    shapes = [f'<text x="10" y="20" font-weight="bold">{escape(title)}</text>']
    y = 34
    for panel, values in panels.items():
        shapes.append(f'<text x="10" y="{y + BAR * len(values) // 2 + 4}">{escape(panel)}</text>')
        for name, colour, value in zip(series, COLOURS, values):
            length = round((WIDTH - LABELS - 230) * value / max(values), 1)
            shapes += [
                f'<rect x="{LABELS}" y="{y}" width="{length}" height="{BAR - 1}" fill="{colour}"/>',
                f'<text x="{LABELS + length + 5:.1f}" y="{y + BAR - 3}" font-size="11">'
                f"{value:.2f} {escape(name)}</text>",
            ]
            y += BAR
        y += GAP
    head = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{y}"'
        ' font-family="sans-serif" font-size="13"><rect width="100%" height="100%" fill="white"/>'
    )
    return "\n".join([head, *shapes, "</svg>\n"])
