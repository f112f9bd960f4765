"""Draws images/speed.png from the README's table of figures."""

import re
from pathlib import Path

from matplotlib.figure import Figure

DOCS = Path(__file__).parent


def draw() -> None:
    section = (DOCS.parent / "README.md").read_text("utf-8").partition("## Speed")[2]
    rows = re.findall(r"^\| (.+) \| ([\d.]+) \|$", section.replace("`", ""), re.MULTILINE)
    figure = Figure(figsize=(8, 0.36 * len(rows) + 0.9), layout="constrained")
    axes = figure.subplots()
    bars = axes.barh([name for name, _ in rows], [float(ratio) for _, ratio in rows], height=0.65)
    axes.bar_label(bars, padding=3)
    axes.axvline(1, color="black", linewidth=1, linestyle=":")
    axes.set_xlabel("times DuckDB's time (shorter is better; the dotted line is DuckDB)")
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(DOCS / "images" / "speed.png", dpi=110)


if __name__ == "__main__":
    draw()
