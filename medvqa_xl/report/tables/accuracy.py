"""The paper's tables of accuracies: 1, 2 and 5 to 8."""

from statistics import fmean

from dataset_builder.languages import ENGLISH, LANGUAGES
from medvqa_xl.report.cells import ABLATION, STEERING, Cell, describe_setting, distinct, grouped
from medvqa_xl.report.content import ALL, Row, Table, basis_of
from medvqa_xl.study.files import BASELINE


def accuracy_table(cells: list[Cell]) -> Table:
    baselines = [cell for cell in cells if cell.run == BASELINE]
    rows = [
        {"model": model, "scenario": scenario} | {cell.language: cell.accuracy for cell in same}
        for (model, scenario), same in grouped(baselines, lambda c: (c.model, c.scenario)).items()
    ]
    caption = "Unsteered accuracy (%). An unreadable reply counts as wrong."
    return Table("table1", "Table 1. Accuracy", caption, basis_of(baselines, "none"), rows)


def steering_table(cells: list[Cell]) -> Table:
    caption = "Accuracy (%), with the gain in points in brackets. English is never steered."
    chosen = [cell for cell in cells if cell.role in (BASELINE, STEERING)]
    return _with_gains("table2", "Table 2. Accuracy with steering", caption, chosen, STEERING)


def ablation_table(cells: list[Cell]) -> Table:
    caption = "The language vector and the medical vectors alone, beside both together."
    chosen = [cell for cell in cells if cell.role in (BASELINE, STEERING, ABLATION)]
    return _with_gains("table8", "Table 8. Each vector alone", caption, chosen, ABLATION)


def _with_gains(name: str, title: str, caption: str, cells: list[Cell], needed: str) -> Table:
    wanted = {(cell.model, cell.scenario) for cell in cells if cell.role == needed}
    cells = [cell for cell in cells if (cell.model, cell.scenario) in wanted]
    baselines = {(c.model, c.scenario, c.language): c for c in cells if c.run == BASELINE}
    rows = []
    for (model, scenario, run), same in grouped(
        cells, lambda cell: (cell.model, cell.scenario, cell.label)
    ).items():
        row: Row = {"model": model, "scenario": scenario, "run": run}
        if needed == ABLATION:
            row["setting"] = describe_setting(same[0].setting) or None
        for cell in same:
            row[cell.language] = cell.accuracy
            before = baselines.get((model, scenario, cell.language))
            if before and before is not cell and cell.language != ENGLISH:
                row[f"{cell.language}_gain"] = cell.accuracy - before.accuracy
        rows.append(row)
    return Table(name, title, caption, basis_of(cells, "none"), rows)


def average_tables(cells: list[Cell], notes: list[str]) -> list[Table]:
    """Tables 5 to 7. A mean takes only the languages and scenarios that every model has."""
    baselines = [cell for cell in cells if cell.run == BASELINE]
    even = _shared(baselines, "language", by=("model", "scenario"), notes=notes)
    everywhere = _shared(even, "scenario", by=("model",), notes=notes)
    by_group = [
        {"group": group} | _means(same)
        for group, same in grouped(everywhere, lambda cell: cell.model_group or "no group").items()
    ]
    sets = ({ALL: everywhere} if everywhere else {}) | grouped(even, lambda cell: cell.scenario)
    by_scenario = [{"scenario": name} | _means(same) for name, same in sets.items()]
    rule = "each model, scenario and language weighs the same"
    span = "Mean unsteered accuracy (%). The span is the best language minus the worst."
    order = "Languages from best to worst, with their mean accuracy (%)."
    basis, ranks = basis_of(even, rule), list(map(_ranks, by_scenario))
    return [
        Table("table5", "Table 5. By group of models", span, basis_of(everywhere, rule), by_group),
        Table("table6", "Table 6. By scenario", span, basis, by_scenario),
        Table("table7", "Table 7. Ranking of languages", order, basis, ranks),
    ]


def _shared(cells: list[Cell], field: str, by: tuple[str, ...], notes: list[str]) -> list[Cell]:
    sets = grouped(cells, lambda cell: tuple(getattr(cell, name) for name in by)).values()
    present = [{getattr(cell, field) for cell in same} for same in sets]
    values = distinct(getattr(cell, field) for cell in cells)
    partial = [value for value in values if not all(value in each for each in present)]
    if partial:
        notes.append(
            f"Not every {' and '.join(by)} has {', '.join(partial)}, so the means across "
            f"{' and '.join(f'{name}s' for name in by)} in Tables 5 to 7 leave that out."
        )
    return [cell for cell in cells if getattr(cell, field) not in partial]


def _means(cells: list[Cell]) -> Row:
    languages = grouped(cells, lambda cell: cell.language)
    means = {code: fmean(cell.accuracy for cell in same) for code, same in languages.items()}
    span = max(means.values()) - min(means.values())
    models = len({cell.model for cell in cells})
    return {"models": models} | means | {"mean": fmean(means.values()), "span": span}


def _ranks(means: Row) -> Row:
    # Means that differ only by float noise keep the order of the table of languages.
    codes = sorted((c for c in LANGUAGES if c in means), key=lambda code: -round(means[code], 9))
    row = {"scenario": means["scenario"]}
    for rank, code in enumerate(codes, start=1):
        row |= {f"rank_{rank}": code, f"rank_{rank}_accuracy": means[code]}
    return row
