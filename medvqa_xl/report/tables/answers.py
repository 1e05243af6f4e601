"""What the answers were, whether right or not, and where the cells came from."""

import pandas as pd

from dataset_builder.items import allowed_answers
from medvqa_xl.report.cells import UNREADABLE, Cell, describe_setting, distinct, grouped
from medvqa_xl.report.content import Row, Table, basis_of
from medvqa_xl.study.files import BASELINE

CAPTION = (
    "Percentages. Each answer's share is of the readable replies. Majority is the score of always "
    "giving the commonest key. Unflagged leaves out items that the dataset flags. Cut off "
    "is the share of replies that reached the token limit."
)
HIDDEN = ("items", "majority_answer")


def bias_tables(cells: list[Cell]) -> list[Table]:
    cells = [cell for cell in cells if cell.unreadable is not None]
    unsteered = [cell for cell in cells if cell.run == BASELINE]
    others = [cell for cell in cells if cell.run != BASELINE]
    return [
        _bias_table("bias", "Answers without steering", unsteered, folded=False),
        _bias_table("bias-by-run", "Answers in the other runs", others, folded=True),
    ]


def _bias_table(name: str, title: str, cells: list[Cell], folded: bool) -> Table:
    rows = [
        {"model": cell.model, "scenario": cell.scenario, "run": cell.label}
        | {"language": cell.language, "items": cell.items, "accuracy": cell.accuracy}
        | {"unreadable": cell.unreadable}
        | ({} if cell.answers is None else _habits(cell.answers))
        for cell in cells
    ]
    hidden = HIDDEN if folded else (*HIDDEN, "run")
    shown = [key for key in distinct(key for row in rows for key in row) if key not in hidden]
    return Table(name, title, CAPTION, basis_of(cells, "none"), rows, shown, folded)


def majority(answers: pd.DataFrame) -> tuple[str, float]:
    """The commonest key, and the score of always giving it."""
    shares = answers["answer"].value_counts(normalize=True).sort_index()
    return str(shares.idxmax()), 100 * float(shares.max())


def _habits(answers: pd.DataFrame) -> Row:
    # Every item of the demo set is flagged as synthetic, which is no fault of the item.
    unflagged = answers["correct"][[not set(flags) - {"synthetic"} for flags in answers["flags"]]]
    row: Row = dict(zip(("majority_answer", "majority"), majority(answers), strict=True))
    if answers["cut_off"].notna().all():
        row["cut_off"] = 100 * float(answers["cut_off"].mean())
    row["unflagged_items"] = len(unflagged)
    row["unflagged"] = 100 * float(unflagged.mean()) if len(unflagged) else None
    shares = answers["read"][answers["read"] != UNREADABLE].value_counts(normalize=True)
    counts = sorted(set(map(len, answers["options"])))
    for answer in distinct(answer for count in counts for answer in allowed_answers(count)):
        row[f"said_{answer}"] = 100 * float(shares.get(answer, 0)) if len(shares) else None
    return row


def inputs_table(cells: list[Cell]) -> Table:
    sets = grouped(cells, lambda cell: (cell.model, cell.scenario, cell.label, cell.source))
    rows = [
        {"model": model, "scenario": scenario, "run": run}
        | {"setting": describe_setting(same[0].setting) or None}
        | {"languages": " ".join(cell.language for cell in same)}
        | {name: str(value) for name, value in same[0].model_settings.items() if value}
        | {"file": str(source)}
        for (model, scenario, run, source), same in sets.items()
    ]
    caption = "Every run in this report, and where it was read."
    return Table("inputs", "Runs", caption, basis_of(cells, "none"), rows, folded=True)
