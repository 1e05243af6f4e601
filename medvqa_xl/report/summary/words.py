"""Phrases that the findings share."""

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
    scope = [(row["model"], row.get("scenario")) for row in rows]
    return [row for row, each in zip(rows, scope, strict=True) if each == scope[0]]


def narrower(rows: list[Row]) -> list[Row]:
    """The rows one step below the widest: each model, or each scenario of the only model."""
    if rows[0]["model"] != ALL:
        return [row for row in rows if row["scenario"] != ALL]
    models = [row for row in rows if row["model"] != ALL]
    return [row for row in models if row["scenario"] == ALL] or models
