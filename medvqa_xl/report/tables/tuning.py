"""The settings that a study tried on the calibration half, and the one it chose."""

from dataclasses import replace

import pandas as pd

from medvqa_xl.report.cells import Cell, describe_setting, distinct, grouped
from medvqa_xl.report.content import Basis, Row, Table, basis_of
from medvqa_xl.study.files import TUNED, ScenarioStudy, Tuning

MEASURES = ["accuracy", "agreement", "unreadable"]


def studied(cells: list[Cell], *runs: str) -> list[tuple[Cell, ScenarioStudy]]:
    """One cell for each of these runs of each study."""
    sets = grouped(cells, lambda cell: (cell.model, cell.scenario, cell.label)).values()
    return [(cell, cell.study) for cell, *_ in sets if cell.study and cell.run in runs]


def curve_of(tuning: Tuning) -> pd.DataFrame:
    """In percent. The unsteered model's layer and strength are NaN."""
    curve = pd.DataFrame(tuning.curve).astype({"layer": float, "strength": float})
    curve[MEASURES] *= 100
    return curve


def tuning_tables(cells: list[Cell]) -> list[Table]:
    studies = [each for each in studied(cells, TUNED) if each[1].record.tuning.curve]
    chosen, tried = [], []
    for cell, study in studies:
        tuning, names = study.record.tuning, {"model": cell.model, "scenario": cell.scenario}
        settings = _settings(tuning)
        scores = {
            (row["layer"], row["strength"]): row[f"cv_{tuning.criterion}"] for row in settings
        }
        setting = study.record.runs[TUNED]
        key = (None, None) if setting.method == "none" else (setting.layer, setting.strength)
        tried += [names | row for row in settings]
        chosen.append(
            names
            | {"setting": describe_setting(setting), "criterion": tuning.criterion}
            | {"folds": tuning.folds, "settings_tried": len(scores.keys() - {(None, None)})}
            | {"cv_unsteered": scores.get((None, None)), "cv_chosen": scores.get(key)}
            | {"calibration_items": tuning.calibration_items, "command": study.record.command}
        )
    best = (
        "The criterion (%), cross-validated by group. The chosen setting is the best of those "
        "tried, so its score here flatters it: judge it by the test half."
    )
    every = "Cross-validated percentages. The row with no layer is the unsteered model."
    basis = _calibration_basis(studies)
    shown = [name for name in distinct(key for row in chosen for key in row) if name != "command"]
    return [
        Table("settings", "Chosen settings", best, basis, chosen, shown),
        Table("sweep", "Every setting tried", every, basis, tried, folded=True),
    ]


def _settings(tuning: Tuning) -> list[Row]:
    means = curve_of(tuning).groupby(["layer", "strength"], dropna=False)[MEASURES].mean()
    return [
        {"layer": None if pd.isna(layer) else int(layer)}
        | {"strength": None if pd.isna(strength) else float(strength)}
        | {f"cv_{name}": float(row[name]) for name in MEASURES}
        for (layer, strength), row in means.iterrows()
    ]


def _calibration_basis(studies: list[tuple[Cell, ScenarioStudy]]) -> Basis:
    cells = [replace(cell, items=study.record.tuning.curve[0].items) for cell, study in studies]
    return replace(basis_of(cells, "each language weighs the same"), split="calibration")
