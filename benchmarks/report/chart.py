"""The comparison as an SVG: a panel of bars for each figure and workload, each with its own linear scale."""

from .measuring import OURS, PROGRAMS
from .tables import TITLES, number

WORKLOADS = ["crowd", "forest", "royale"]
MARGIN, NAMES_WIDTH, PANEL_WIDTH, LONGEST_BAR, ROW = 16, 170, 230, 160, 19
PANEL_HEIGHT = ROW * (len(PROGRAMS) + 2)
INK, FAINT_INK, OUR_BAR, PEER_BAR = "#1f2328", "#59636e", "#0969da", "#afb8c1"


def text(x, y, words, colour=INK, weight="normal"):
    return f'<text x="{x:.0f}" y="{y + 13}" fill="{colour}" font-weight="{weight}">{words}</text>'


def panel(results, figure, workload, x, y):
    values = {library: results.get(workload, figure, library) for library in PROGRAMS}
    yield text(x, y, workload, FAINT_INK)
    for row, (library, value) in enumerate(values.items(), start=1):
        top, width = y + row * ROW, max(1.0, LONGEST_BAR * value / max(values.values()))
        colour, weight = (OUR_BAR, "bold") if library == OURS else (PEER_BAR, "normal")
        yield f'<rect x="{x}" y="{top + 2}" width="{width:.1f}" height="{ROW - 5}" fill="{colour}"/>'
        yield text(x + width + 5, top, number(value), weight=weight)


def svg(results):
    width, height = MARGIN + NAMES_WIDTH + PANEL_WIDTH * len(WORKLOADS), MARGIN + PANEL_HEIGHT * len(TITLES)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" role="img"',
        'font-family="system-ui, sans-serif" font-size="12">',
        "<title>What replicate, bevy_replicon and naia cost on three workloads. Shorter bars are better.</title>",
        f'<rect width="{width}" height="{height}" fill="#fff"/>',
    ]
    for band, (figure, title) in enumerate(TITLES.items()):
        y = MARGIN + band * PANEL_HEIGHT
        parts.append(text(MARGIN, y, title, weight="bold"))
        parts += [text(MARGIN, y + row * ROW, library) for row, library in enumerate(PROGRAMS, start=1)]
        for column, workload in enumerate(WORKLOADS):
            parts += panel(results, figure, workload, MARGIN + NAMES_WIDTH + column * PANEL_WIDTH, y)
    return "\n".join([*parts, "</svg>\n"])
