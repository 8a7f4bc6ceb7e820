"""Draws a row for each family, with a dot for each case, on a logarithmic axis of ratios."""

import math
from html import escape

from report import grouped, mean_ratio

TICKS = 0.03, 0.1, 0.3, 1, 3, 10, 30, 100
LEFT, WIDTH, ROW, TOP = 190, 560, 19, 44


def place(ratio):
    """Ratios past the ends of the axis are drawn at them."""
    share = math.log(ratio / TICKS[0], TICKS[-1] / TICKS[0])
    return round(LEFT + WIDTH * min(max(share, 0), 1))


def text(x, y, words, anchor):
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}">{escape(words)}</text>'


def write_chart(path, results):
    families = sorted(grouped(results, "name").items(), key=lambda item: -mean_ratio(item[1]))
    bottom = TOP + ROW * len(families)
    title = "Fastest peer's time over Tycho's: each case (dots), and the geometric mean (bar)"
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{LEFT + WIDTH + 70}" height="{bottom + 30}"'
        ' font-family="sans-serif" font-size="12">',
        '<rect width="100%" height="100%" fill="white"/>',
        text(LEFT + WIDTH // 2, 20, title, "middle"),
    ]
    for tick in TICKS:
        colour = "black" if tick == 1 else "#ddd"
        parts.append(f'<path d="M{place(tick)} {TOP - 10}V{bottom}" stroke="{colour}"/>')
        parts.append(text(place(tick), bottom + 16, f"{tick:g}x", "middle"))
    for row, (name, cases) in enumerate(families):
        y, mean = TOP + ROW * row, mean_ratio(cases)
        for colour, slower in ("#1f77b4", False), ("#d62728", True):
            dots = "".join(
                f"M{place(case.ratio)} {y + number % 7 - 3}h0"
                for number, case in enumerate(cases)
                if (case.ratio < 1) == slower
            )
            style = f'stroke="{colour}" stroke-width="4" stroke-linecap="round" opacity="0.6"'
            parts.append(f'<path d="{dots}" {style}/>')
        parts.append(f'<path d="M{place(mean)} {y - 8}v16" stroke="black" stroke-width="3"/>')
        parts.append(text(LEFT - 10, y + 4, name, "end"))
        parts.append(text(LEFT + WIDTH + 55, y + 4, f"{mean:.1f}x", "end"))
    path.write_text("\n".join([*parts, "</svg>\n"]))
