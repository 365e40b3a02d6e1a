"""Draws each job's ratios as bars. It has no background, and its colours suit light and dark."""
import math
from html import escape

from results import Row, figure

WIDTH, LEFT, RIGHT, TOP, PITCH, BAR = 720, 140, 50, 58, 28, 10
INK = "#768390"
SERIES = [("widest instruction set", "#2f81f7"), ("AVX2 alone", "#d9822b")]


def label(x: float, y: float, text: str, anchor: str = "start", size: int = 13) -> str:
    return (f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}" font-size="{size}" '
            f'dominant-baseline="central">{escape(text)}</text>')


def bar(x: float, y: float, width: float, colour: str) -> str:
    return f'<rect x="{x}" y="{y}" width="{width:.1f}" height="{BAR}" fill="{colour}"/>'


def draw(rows: list[Row]) -> str:
    most = math.ceil(max(max(row.ratios) for row in rows))
    scale = (WIDTH - LEFT - RIGHT) / most
    bottom = TOP + PITCH * len(rows)
    title = "Times as fast as the fastest peer"
    parts = [f"<title>{title}</title>", label(LEFT, 12, title, size=15)]

    for i, (name, colour) in enumerate(SERIES):
        parts += [bar(LEFT + 190 * i, 31, BAR, colour), label(LEFT + 190 * i + 16, 36, name)]
    for ratio in [1, *range(5, most + 1, 5)]:
        x = LEFT + scale * ratio
        parts += [f'<path d="M{x:.1f} {TOP - 6}V{bottom}" stroke="{INK}" '
                  f'stroke-opacity="{1 if ratio == 1 else 0.3}"/>',
                  label(x, bottom + 12, "1 = the peer" if ratio == 1 else str(ratio), "middle")]

    for place, row in enumerate(sorted(rows, key=lambda row: -row.ratios[0])):
        top = TOP + PITCH * place
        parts.append(label(LEFT - 8, top + BAR, row.name, "end"))
        for i, (ratio, (_, colour)) in enumerate(zip(row.ratios, SERIES)):
            y = top + i * (BAR + 1)
            parts += [bar(LEFT, y, scale * ratio, colour),
                      label(LEFT + scale * ratio + 4, y + BAR / 2, figure(ratio), size=11)]

    opening = (f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {bottom + 26}" '
               f'width="{WIDTH}" font-family="sans-serif" fill="{INK}">')
    return "\n".join([opening, *parts, "</svg>\n"])
