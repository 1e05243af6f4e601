"""Gaps and gains in each language."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from dataset_builder.languages import LANGUAGES
from medvqa_xl.report.cells import STEERING, Cell, grouped
from medvqa_xl.report.content import Figure, Row, Table
from medvqa_xl.report.figures import DIVERGING, INK, canvas, png, row_label, titled
from medvqa_xl.report.statistics import ALPHA


def gap_heat_map(cells: list[Cell], by_language: Table) -> Figure | None:
    return _heat_map("gap-heat-map", "gap to English", cells, by_language.rows)


def gain_heat_map(cells: list[Cell], by_language: Table) -> Figure | None:
    steering = {cell.label for cell in cells if cell.role == STEERING}
    rows = [row for row in by_language.rows if row["run"] in steering]
    return _heat_map("gain-heat-map", "gain from steering", cells, rows)


def _heat_map(name: str, title: str, cells: list[Cell], rows: list[Row]) -> Figure | None:
    if not rows:
        return None
    lines = grouped(rows, lambda row: (row["model"], row["scenario"], row.get("run", "")))
    codes = [code for code in LANGUAGES if any(row["language"] == code for row in rows)]
    values = np.full((len(lines), len(codes)), np.nan)
    starred = set()
    for y, same in enumerate(lines.values()):
        for row in same:
            x = codes.index(row["language"])
            values[y, x] = row["change"]
            if row["change_p_holm"] is not None and row["change_p_holm"] < ALPHA:
                starred.add((y, x))
    labels = [f"{row_label(cells, model, code)} {run}".strip() for model, code, run in lines]
    heading = titled(cells, f"{title} (points)")
    figure = canvas(10, 0.8 + 0.32 * len(lines), heading, cells[0].synthetic)
    axes = figure.subplots()
    draw_grid(axes, pd.DataFrame(values, labels, [LANGUAGES[c].name for c in codes]), starred)
    axes.xaxis.tick_top()
    axes.tick_params(length=0)
    caption = "Red is a loss and blue a gain."
    if any("groups" in row for row in rows):
        caption += f" A star marks a corrected p-value below {ALPHA}."
    return Figure(name, title[0].upper() + title[1:], caption, png(figure))


def draw_grid(axes: Axes, grid: pd.DataFrame, starred: set[tuple[int, int]], size: int = 9) -> None:
    values = grid.to_numpy(float)
    limit = max(float(np.nanmax(np.abs(values))), 5)  # A small range would make noise look loud.
    axes.imshow(values, cmap=DIVERGING, vmin=-1.15 * limit, vmax=1.15 * limit, aspect="auto")
    for y, x in np.argwhere(~np.isnan(values)):
        text = f"{values[y, x]:+z.1f}" + "*" * ((y, x) in starred)
        colour = "white" if abs(values[y, x]) > 0.65 * limit else INK
        axes.text(x, y, text, ha="center", va="center", color=colour, size=size, in_layout=False)
    axes.set_xticks(range(grid.shape[1]), grid.columns)
    axes.set_yticks(range(grid.shape[0]), grid.index)
    axes.spines[:].set_visible(False)
