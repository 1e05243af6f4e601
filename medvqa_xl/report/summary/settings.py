"""With which settings?"""

from medvqa_xl.report.cells import distinct
from medvqa_xl.report.content import Finding, Row

QUESTION = "With which settings?"


def settings_finding(tables: dict[str, list[Row]]) -> Finding | None:
    rows = tables["settings"]
    if not rows:
        return None
    several = len({row["model"] for row in rows}) > 1
    names = [f"{row['model']}, " * several + row["scenario"].upper() for row in rows]
    settings = distinct(row["setting"] for row in rows)
    answer = f"{settings[0].capitalize()}." if len(settings) == 1 else "No single setting."
    criteria = " or ".join(distinct(row["criterion"] for row in rows))
    evidence = f"Chosen by {criteria}, on the calibration half only."
    if len(settings) > 1 and not several:
        each = [f"{name}: {row['setting']}." for name, row in zip(names, rows, strict=True)]
        evidence = " ".join([*each, evidence])
    details = [
        f"{name}: {row['setting']}, of {row['settings_tried']} settings tried."
        f"{_scores(row)}{_sample(row)}"
        for name, row in zip(names, rows, strict=True)
    ]
    return Finding(QUESTION, answer, evidence, details)


def _scores(row: Row) -> str:
    if None in (row["cv_chosen"], row["cv_unsteered"]) or row["setting"] == "unsteered":
        return ""
    return (
        f" Cross-validated {row['criterion']} goes from {row['cv_unsteered']:.1f}% to "
        f"{row['cv_chosen']:.1f}%."
    )


def _sample(row: Row) -> str:
    count = row["calibration_items"]
    return f" Its vectors come from only the first {count} calibration items." if count else ""
