"""Draws the last run's ratios: python -m benchmarks.chart FILE.png"""

import json
import sys

from matplotlib.figure import Figure

from benchmarks.folders import BUILD

PANELS = {
    "ridge": "Ridge",
    "shapes": "Ridge, other shapes",
    "lasso": "Lasso",
    "paths": "Lasso paths",
}
TICKS = (0.5, 1, 3, 10, 30)


def draw(path: str) -> None:
    figure = Figure((11, 6), dpi=100, layout="constrained")
    axes = figure.subplot_mosaic([["ridge", "shapes", "lasso"], ["ridge", "shapes", "paths"]])
    for suite, title in PANELS.items():
        rows = json.loads((BUILD / f"{suite}.json").read_text())["rows"]
        ratios = sorted((row["speedup"], name) for name, row in rows.items() if row["speedup"])
        values, names = zip(*ratios, strict=True)
        ax, colours = axes[suite], ["#2166ac" if value >= 1 else "#b2182b" for value in values]
        ax.barh(names, [value - 1 for value in values], left=1, color=colours, height=0.7)
        for place, value in enumerate(values):
            ax.text(1.06 * max(value, 1), place, f"{value:.1f}x", va="center", fontsize=8)
        ax.set(xscale="log", xlim=(TICKS[0], 2 * max(TICKS[-1], *values)), title=title)
        ax.set_xticks(TICKS, [f"{tick}x" for tick in TICKS])
        ax.set_ylim(-0.7, len(values) - 0.3)
        ax.axvline(1, color="0.3", linewidth=0.8)
        ax.minorticks_off()
        ax.tick_params(labelsize=8, left=False)
        ax.spines[["top", "right", "left"]].set_visible(False)
    figure.supxlabel("Speed against the fastest other library on each row", fontsize=10)
    figure.savefig(path)


if __name__ == "__main__":
    draw(sys.argv[1])
