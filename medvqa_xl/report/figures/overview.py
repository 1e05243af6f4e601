"""Accuracy at a glance, and each run's gain with its interval."""

from statistics import fmean
from typing import Any

from matplotlib.axes import Axes

from dataset_builder.languages import ENGLISH
from medvqa_xl.report.cells import STEERING, Cell, distinct, grouped
from medvqa_xl.report.content import Figure, Row, Table
from medvqa_xl.report.effects import Pair
from medvqa_xl.report.figures import BLUE, GREY, INK, ORANGE, canvas, png, row_label, titled
from medvqa_xl.report.tables.answers import majority
from medvqa_xl.study.files import BASELINE


def overview_figure(cells: list[Cell], gains: list[Pair]) -> Figure | None:
    if not any(cell.run == BASELINE for cell in cells):
        return None
    wide, narrow = (_overview(cells, gains, narrow) for narrow in (False, True))
    caption = "The other languages weigh the same."
    return Figure("overview", "Accuracy at a glance", caption, wide, narrow)


def _overview(cells: list[Cell], gains: list[Pair], narrow: bool) -> bytes:
    sets = grouped((c for c in cells if c.run == BASELINE), lambda c: (c.model, c.scenario))
    steered = grouped((p for p in gains if p.after.role == STEERING), lambda p: p.after.label)
    title = titled(cells, "accuracy in English and in the other languages")
    height = (2.4 if narrow else 1.3) + len(sets) * (0.4 if len(sets) < 7 else 0.2)
    names = [row_label(cells, *key) for key in sets]
    width = max(4.4, 2.4 + 0.075 * max(map(len, names))) if narrow else 10
    figure = canvas(width, height, title, cells[0].synthetic)
    axes = figure.subplots()

    def mark(y: int, values: list[float], label: str, **look: Any) -> None:
        if values:
            axes.plot(fmean(values), y, linestyle="", label=label, clip_on=False, **look)

    for y, same in enumerate(sets.values()):
        english = [cell.accuracy for cell in same if cell.language == ENGLISH]
        others = [cell for cell in same if cell.language != ENGLISH]
        scores = [cell.accuracy for cell in others]
        if english and others:
            axes.plot([english[0], fmean(scores)], [y, y], color="#d3d8e0", linewidth=4)
        mark(y, english, "English", marker="o", color=INK, markersize=10)
        mark(y, scores, "Other languages", marker="o", color=GREY, markersize=8)
        for index, (run, pairs) in enumerate(steered.items()):
            after = [pair.after.accuracy for pair in pairs if pair.before in others]
            if len(after) == len(others):  # A mean over fewer languages would not compare.
                colour = [BLUE, ORANGE, f"C{index}"][min(index, 2)]
                mark(y, after, f"Other languages, {run}", marker="D", color=colour, markersize=6)
        floor = [majority(cell.answers)[1] for cell in same[:1] if cell.answers is not None]
        mark(y, floor, "Always the commonest answer", marker="|", color="#b3261e", markersize=16)
    left, right = axes.get_xlim()
    axes.set(xlim=(max(0, left - 5), min(100, right + 5)), xlabel="Accuracy (%)")
    _label_rows(axes, names)
    lines, labels = axes.get_legend_handles_labels()
    once = dict(zip(labels, lines, strict=True))
    columns = 1 if narrow else 5 if len(once) <= 5 else 2
    figure.legend(once.values(), once, loc="outside lower center", ncols=columns, handletextpad=0.2)
    return png(figure)


def gains_figure(cells: list[Cell], gains: Table) -> Figure | None:
    rows = [row for row in gains.rows if "groups" in row]
    if not rows:
        return None
    measures = {"change": "Accuracy", "by_answers": "Accuracy, from changed answers only"}
    if any("agreement" in row for row in rows):
        measures["agreement"] = "Agreement with English"
    lines: list[tuple[str, Row | None]] = []
    for key, same in grouped(rows, lambda row: (row["model"], row["scenario"])).items():
        lines += [(row_label(cells, *key), None), *((row["run"], row) for row in same)]
    title = titled(cells, "gain over the unsteered model outside English")
    figure = canvas(10, 1.3 + 0.22 * len(lines), title, cells[0].synthetic)
    panels = figure.subplots(1, len(measures), sharey=True)
    for axes, (name, heading) in zip(panels, measures.items(), strict=True):
        axes.axvline(0, color=INK, linewidth=0.8)
        for y, (_, row) in enumerate(lines):
            if row and name in row:
                colour = BLUE if row["role"] == STEERING else GREY
                axes.plot(row[name], y, "o", color=colour, markersize=5)
                if row[f"{name}_low"] is not None:
                    axes.plot([row[f"{name}_low"], row[f"{name}_high"]], [y, y], color=colour)
        axes.set(title=heading, xlabel="Points, with 95% interval")
        _label_rows(axes, [label for label, _ in lines])
    panels[1].sharex(panels[0])
    panels[0].autoscale(axis="x")
    for label, (_, row) in zip(panels[0].get_yticklabels(), lines, strict=True):
        label.set_fontweight("normal" if row else "bold")
    roles = distinct(row["role"] for row in rows)
    caption = "Test half. An interval that crosses zero is no evidence of a gain."
    caption += "" if roles == [STEERING] else " XLRepE is blue; what it is set against is grey."
    return Figure("gains", "Gains and their intervals", caption, png(figure))


def _label_rows(axes: Axes, labels: list[str]) -> None:
    axes.set_yticks(range(len(labels)), labels)
    axes.set_ylim(len(labels) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
    axes.grid(axis="x")
