"""Phrases that the findings share."""

from medvqa_xl.report.cells import distinct, grouped
from medvqa_xl.report.content import ALL, Row


def points(row: Row, name: str = "change", unit: str = "") -> str:
    value, low, high = row[name], row.get(f"{name}_low"), row.get(f"{name}_high")
    return f"{value:+z.1f}{unit}" + ("" if low is None else f" [{low:+z.1f}, {high:+z.1f}]")


def p_value(p: float | None) -> str:
    if p is None:
        return "no test possible"
    return "corrected p < 0.001" if p < 0.001 else f"corrected p = {p:.2g}"


def widest(rows: list[Row]) -> list[Row]:
    """The rows over all models and scenarios, which a table puts first."""
    return next(iter(grouped(rows, lambda row: (row["model"], row["scenario"])).values()), [])


def scope(rows: list[Row]) -> str:
    return ", ".join(distinct(row["scenario"].upper() for row in rows if row["scenario"] != ALL))


def narrower(rows: list[Row]) -> list[Row]:
    """The rows one step below the widest: each model, or each scenario of the only model."""
    if rows[0]["model"] != ALL:
        return [row for row in rows if row["scenario"] != ALL]
    models = [row for row in rows if row["model"] != ALL]
    return [row for row in models if row["scenario"] == ALL] or models
