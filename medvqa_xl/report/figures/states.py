"""Figure 4: last-token states before and after steering, and their distance to English."""

from dataclasses import replace

import numpy as np
from sklearn.decomposition import PCA

from dataset_builder.errors import MedVqaError
from dataset_builder.languages import ENGLISH, LANGUAGES
from medvqa_xl.report.cells import Cell, describe_setting
from medvqa_xl.report.content import ALL, Figure, Row, Table, basis_of
from medvqa_xl.report.figures import canvas, colour_of, file_name, png, short
from medvqa_xl.report.tables.tuning import studied
from medvqa_xl.study.files import FIXED, STATES, TUNED, States, state_key

CAPTION = (
    "From each language's centroid to that of English, in the plane of Figure 4. The last column "
    "is the same change measured over all of the state's dimensions."
)


def state_blocks(cells: list[Cell]) -> list[Table | Figure]:
    figures, rows, used = [], [], []
    for cell, study in studied(cells, FIXED, TUNED):
        before, after = _before_and_after(cell, study.states)
        if len(before) < 2:
            continue
        # Fitted before steering, so that both panels and both distances have the same axes.
        pca = PCA(2, random_state=0).fit(np.concatenate(list(before.values())))
        flat = [{code: pca.transform(each[code]) for code in each} for each in (before, after)]
        names = {"model": cell.model, "scenario": cell.scenario, "run": cell.label}
        distances = [names | row for row in _distances(flat, [before, after])]
        name = file_name("figure4", cell, cells)
        figures.append(_figure(name, cell, flat, pca, distances[0]))
        rows += distances
        used.append(replace(cell, items=len(before[ENGLISH])))
    basis = basis_of(used, "each language's distance weighs the same")
    table = Table("centroids", "Distance to English", CAPTION, basis, rows, folded=True)
    return [*figures, table]


def _before_and_after(cell: Cell, states: States) -> tuple[States, States]:
    before = {
        code: states[key]
        for code in LANGUAGES
        if (key := state_key(cell.run, "before", code)) in states
    }
    if not before:
        return {}, {}
    keys = {c: state_key(cell.run, "before" if c == ENGLISH else "after", c) for c in before}
    if ENGLISH not in keys or not all(key in states for key in keys.values()):
        raise MedVqaError(
            f"{cell.source / STATES} lacks states of the run {cell.run}. "
            f"Delete {cell.source} and run `medvqa-xl study` again."
        )
    return before, {code: states[key] for code, key in keys.items()}


def _distances(flat: list[States], full: list[States]) -> list[Row]:
    """The mean over languages, then each language."""
    each = {
        code: [
            float(np.linalg.norm(states[code].mean(0) - states[ENGLISH].mean(0)))
            for states in (*flat, *full)
        ]
        for code in flat[0]
        if code != ENGLISH
    }
    mean = np.mean(list(each.values()), axis=0).tolist()
    return [
        {"language": code, "distance_before": before, "distance_after": after}
        | {"distance_change": 100 * (after / before - 1) if before else None}
        | {"full_change": 100 * (full_after / full_before - 1) if full_before else None}
        for code, (before, after, full_before, full_after) in ({ALL: mean} | each).items()
    ]


def _figure(name: str, cell: Cell, flat: list[States], pca: PCA, mean: Row) -> Figure:
    run = f"{cell.scenario.upper()}, {cell.run}"
    title = f"{short(cell.model)}, {run} ({describe_setting(cell.setting)}): last-token states"
    figure = canvas(10, 3.8, title, cell.synthetic)
    panels = figure.subplots(1, 2, sharex=True, sharey=True)
    shares = [f"PC{i} ({share:.0%})" for i, share in enumerate(pca.explained_variance_ratio_, 1)]
    for axes, moment, states in zip(panels, ("before", "after"), flat, strict=True):
        for code, points in states.items():
            colour, label = colour_of(code), LANGUAGES[code].name
            axes.scatter(*points.T, s=7, color=colour, alpha=0.3, linewidths=0)
            axes.scatter(*points.mean(0), s=70, color=colour, ec="white", zorder=3, label=label)
        heading = (
            f"{moment.capitalize()}: mean distance to English {mean[f'distance_{moment}']:.3g}"
        )
        axes.set(title=heading, xlabel=shares[0])
    panels[0].set_ylabel(shares[1])
    panels[1].legend(loc="center left", bbox_to_anchor=(1, 0.5))
    caption = f"{len(flat[0][ENGLISH])} test items a language; large dots are centroids."
    if mean["distance_change"] is not None:
        caption += (
            f" The mean distance to English changes by {mean['distance_change']:+z.1f}% in this "
            f"plane, and by {mean['full_change']:+z.1f}% over all dimensions."
        )
    return Figure(name, f"Figure 4. States before and after, {run}", caption, png(figure))
