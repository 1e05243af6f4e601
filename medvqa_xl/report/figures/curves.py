"""Figure 5: the tuning criterion over layers and strengths."""

import pandas as pd
from matplotlib.axes import Axes

from dataset_builder.languages import get_language
from medvqa_xl.report.cells import Cell
from medvqa_xl.report.content import Figure
from medvqa_xl.report.figures import GREY, INK, canvas, colour_of, file_name, png, short
from medvqa_xl.report.figures.heat_maps import draw_grid
from medvqa_xl.report.tables.tuning import curve_of, studied
from medvqa_xl.study.files import TUNED, StudyRecord

CRITERIA = {"accuracy": "Accuracy", "agreement": "Agreement with English"}


def curve_figures(cells: list[Cell]) -> list[Figure]:
    return [
        _figure(file_name("figure5", cell, cells), cell, study.record)
        for cell, study in studied(cells, TUNED)
        if any(point.layer is not None for point in study.record.tuning.curve)
    ]


def _figure(name: str, cell: Cell, record: StudyRecord) -> Figure:
    criterion, curve = record.tuning.criterion, curve_of(record.tuning)
    curve["score"] = curve[criterion]
    unsteered, steered = curve[curve["layer"].isna()], curve.dropna(subset="layer")
    means = steered.groupby(["layer", "strength"])["score"].mean()
    chosen = record.runs[TUNED]
    key = (chosen.layer, chosen.strength)
    steers = chosen.method != "none" and key in means.index
    layer, strength = key if steers else means.idxmax()
    floor = unsteered["score"].mean()

    grid = (means - floor).unstack("layer")
    title = f"{short(cell.model)}, {cell.scenario.upper()}: tuning on the calibration half"
    figure = canvas(10, 4.3 + 0.24 * len(grid), title, cell.synthetic)
    panels = figure.subplot_mosaic("ab;cc", height_ratios=[2.4, 0.24 * len(grid)])
    _lines(panels["a"], steered[steered["strength"] == strength], "layer", floor)
    panels["a"].set(title=f"At strength {strength:g}", ylabel=f"{CRITERIA[criterion]} (%)")
    panels["a"].locator_params(axis="x", integer=True)
    _lines(panels["b"], steered[steered["layer"] == layer], "strength", floor)
    panels["b"].set(title=f"At layer {layer:g}")
    panels["b"].sharey(panels["a"])
    panels["a"].autoscale(axis="y")
    panels["b"].legend(loc="center left", bbox_to_anchor=(1, 0.5), fontsize=8.5)
    if len(unsteered):
        starred = {(grid.index.get_loc(strength), grid.columns.get_loc(layer))} if steers else set()
        named = grid.rename(index="{:g}".format, columns="{:g}".format)
        draw_grid(panels["c"], named, starred, size=8 if grid.shape[1] <= 16 else 5)
    panels["c"].set(title="Mean gain over the unsteered model", xlabel="Layer", ylabel="Strength")
    caption = f"{record.tuning.folds}-fold cross-validation on {curve['items'].max()} items. " + (
        "The star is the chosen setting."
        if steers
        else "The unsteered model was kept; the curves pass through the best steered setting."
    )
    return Figure(
        name, f"Figure 5. Layer and strength, {cell.scenario.upper()}", caption, png(figure)
    )


def _lines(axes: Axes, points: pd.DataFrame, along: str, unsteered: float) -> None:
    scores = points.pivot_table("score", along, "language", sort=False).sort_index()
    for code in scores:
        label = get_language(code).name
        axes.plot(scores[code], ".-", color=colour_of(code), linewidth=1, alpha=0.6, label=label)
    axes.plot(scores.mean(axis="columns"), "o-", color=INK, markersize=4, label="Mean")
    axes.axhline(unsteered, color=GREY, linestyle="--", label="Mean, unsteered")
    axes.set_xlabel(along.capitalize())
    axes.grid(axis="y")
