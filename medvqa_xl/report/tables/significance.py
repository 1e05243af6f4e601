"""Table 9: the paper's tests of the mean gain, and ours beside them."""

from medvqa_xl.report.cells import STEERING, grouped
from medvqa_xl.report.content import ALL, Row, Table
from medvqa_xl.report.effects import Pair, corrected, estimate_columns, measure
from medvqa_xl.report.statistics import clustered_mean, independent_cell_tests
from medvqa_xl.report.tables.effects import basis_of_pairs

CAPTION = (
    "The paper's t, Wilcoxon and sign tests take cells as independent, though the cells of a "
    "scenario share their items. Ours clusters by group, or by whole scenario where only totals "
    "are known, and its p-values are Holm-corrected over this table's rows."
)
PAPER = ["cells", "mean_gain", "t", "wilcoxon_p", "cells_up", "cells_down"]
OURS = ["clustered_by", "change", "change_p_holm", "change_detectable"]


def significance_table(gains: list[Pair]) -> Table:
    pairs = [pair for pair in gains if pair.after.role == STEERING]
    rows = []
    for run, same in grouped(pairs, lambda pair: pair.after.label).items():
        models = grouped(same, lambda pair: pair.after.model)
        sets = [(ALL, same)] if len(models) > 1 else []
        for model, chosen in [*sets, *models.items()]:
            rows.append({"run": run, "model": model} | _both_tests(chosen))
    title, shown = "Table 9. Is the mean gain more than chance?", ["run", "model", *PAPER, *OURS]
    return Table("table9", title, CAPTION, basis_of_pairs(pairs), corrected(rows), shown)


def _both_tests(pairs: list[Pair]) -> Row:
    gains = [pair.after.accuracy - pair.before.accuracy for pair in pairs]
    row: Row = independent_cell_tests(gains) | measure(pairs)
    if "groups" in row:
        return row | {"clustered_by": "group"}
    scenarios = [pair.after.scenario for pair in pairs]
    estimate = clustered_mean(gains, scenarios, [1] * len(gains))
    return row | estimate_columns("change", estimate) | {"clustered_by": "scenario"}
