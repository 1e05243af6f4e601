"""A table's headings and values as text, the same on the page and in LaTeX."""

from typing import Any, NamedTuple

from dataset_builder.languages import LANGUAGES
from medvqa_xl.report.cells import distinct
from medvqa_xl.report.content import ALL, Row, Table

# Any other column's heading is its name.
HEADINGS = {
    **{code: code.upper() for code in LANGUAGES},
    "change_p_holm": "Corrected p",
    "change_detectable": "Smallest detectable",
    "by_readability": "From readability",
    "by_answers": "From changed answers",
    "agreement": "Change in agreement",
    "agreement_p_holm": "Corrected p",
    "fixed": "Answers fixed",
    "broken": "Answers broken",
    "other": "Other language",
    "mean_gain": "Mean gain, cells independent",
    "t": "t",
    "cv_accuracy": "Accuracy",
    "cv_agreement": "Agreement",
    "cv_unreadable": "Unreadable",
    "cv_unsteered": "Unsteered",
    "cv_chosen": "Chosen",
    "distance_change": "Change (%)",
    "full_change": "Change, all dimensions (%)",
}
SIGNED = {"change", "by_readability", "by_answers", "agreement", "mean_gain"}
SIGNED |= {"distance_change", "full_change"}
CODES = ("scenario", "language")
MISSING = "-"


class Value(NamedTuple):
    text: str
    aside: str = ""  # An interval, a gain, or a ranked language's score.


class Display(NamedTuple):
    headings: list[str]
    numeric: list[bool]
    rows: list[list[Value]]
    basis: str


def columns_of(rows: list[Row]) -> list[str]:
    """Those that hold something. Languages keep their usual order, whichever a row lacks."""
    names = distinct(key for row in rows for key in row if row[key] is not None)
    usual = (name for code in LANGUAGES for name in (code, f"{code}_gain") if name in names)
    return [next(usual) if name.removesuffix("_gain") in LANGUAGES else name for name in names]


def display(table: Table) -> Display:
    filled = columns_of(table.rows)
    asides = {f"{name}_{part}" for name in filled for part in ("gain", "accuracy")}
    names = [name for name in table.shown or filled if name in filled and name not in asides]
    basis = str(table.basis)
    if "model" in names and len(models := {row["model"] for row in table.rows}) == 1:
        names.remove("model")
        basis = f"Model: {models.pop()}. {basis}"
    return Display(
        [HEADINGS.get(name, name[0].upper() + name[1:].replace("_", " ")) for name in names],
        [not any(isinstance(row.get(name), str) for row in table.rows) for name in names],
        [[_value(row, name) for name in names] for row in table.rows],
        basis,
    )


def _value(row: Row, name: str) -> Value:
    text = _text(name, row.get(name))
    if row.get(f"{name}_low") is not None:
        return Value(text, f"[{row[f'{name}_low']:z.2f}, {row[f'{name}_high']:z.2f}]")
    if f"{name}_gain" in row:
        return Value(text, f"({row[f'{name}_gain']:+z.2f})")
    if f"{name}_accuracy" in row:
        return Value(text.upper(), f"({row[f'{name}_accuracy']:.2f})")
    return Value(text)


def _text(name: str, value: Any) -> str:
    if value is None:
        return MISSING
    if not isinstance(value, float):
        return value.upper() if name in CODES and value != ALL else str(value)
    if name.endswith(("_p", "_p_holm")):
        return f"{value:.1e}" if value < 0.001 else f"{value:.3f}"
    if name == "strength":
        return f"{value:g}"
    return f"{value:+z.2f}" if name in SIGNED else f"{value:.2f}"
