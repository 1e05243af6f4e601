"""Tables of gaps and gains, each with its interval."""

from dataset_builder.languages import ENGLISH
from medvqa_xl.report.cells import CHECK, CONTROL, RIVAL, STEERING, describe_setting, grouped
from medvqa_xl.report.content import ALL, Basis, Row, Table, basis_of
from medvqa_xl.report.effects import Pair, corrected, measure
from medvqa_xl.report.statistics import POWER
from medvqa_xl.study.files import FIXED, TUNED

TEST = ["change", "change_p_holm", "change_detectable", "fixed", "broken"]
SPLIT = ["by_readability", "by_answers"]
AGREEMENT = ["agreement_before", "agreement_after", "agreement", "agreement_p_holm"]
METHOD = (
    "Brackets hold a paired 95% interval, clustered by group. "
    "P-values are Holm-corrected over this table's rows. The smallest detectable change is the "
    f"one found {POWER:.0%} of the time, before correction."
)


def gap_tables(pairs: list[Pair]) -> list[Table]:
    caption = "Other languages minus English. Broken answers are right in English only."
    tables = []
    for name, title, keys in (
        ("gaps", "Gap to English", ["model", "scenario"]),
        ("gaps-by-language", "Gap to English in each language", ["model", "scenario", "language"]),
    ):
        renamed = {"before": "english", "after": "other"}
        rows = _rows(pairs, keys, totals="language" not in keys)
        rows = [{renamed.get(key, key): row[key] for key in row} for row in rows]
        shown = [*keys, "english", "other", *TEST, *SPLIT]
        tables.append(_table(name, title, caption, pairs, rows, shown))
    return tables


def gain_tables(pairs: list[Pair]) -> list[Table]:
    pairs = [pair for pair in pairs if pair.after.role != CHECK]
    keys = ["model", "scenario", "run"]
    pooled = _rows(pairs, [*keys, "role", "setting"])
    each = _rows(pairs, [*keys, "language"])
    gain = (
        "Each run minus the baseline, outside English. A gain is the sum of two parts: replies "
        "that became readable or stopped being so, and readable answers that changed."
    )
    agreement = "How often the answer is readable and the one that the model gave in English (%)."
    shown = ["before", "after", *TEST, *SPLIT]
    agreeing = [row for row in pooled if "agreement" in row]
    return [
        _table("gains", "Gain in accuracy", gain, pairs, pooled, [*keys, "setting", *shown[1:]]),
        _table("agreement", "Agreement with English", agreement, pairs, agreeing, keys + AGREEMENT),
        _table(
            *("gains-by-language", "Gain in each language", gain, pairs, each),
            [*keys, "language", *shown, "agreement"],
        ),
    ]


def head_to_head_table(gains: list[Pair]) -> Table:
    sets = grouped(gains, lambda pair: pair.before).values()
    pairs = [
        Pair(other.after, ours.after, ours.english)
        for same in sets
        for ours in same
        for other in same
        if ours.after.role == STEERING
        if other.after.role in (CONTROL, RIVAL)
        or (ours.after.run, other.after.run) == (TUNED, FIXED)
    ]
    keys = ["model", "scenario", "run", "against"]
    caption = "Steering minus each control and rival, and the tuned setting minus the fixed one."
    rows, shown = _rows(pairs, keys, totals=True), [*keys, *TEST, "agreement"]
    return _table("head-to-head", "Head to head", caption, pairs, rows, shown)


def image_check_table(gains: list[Pair]) -> Table:
    pairs = [pair for pair in gains if pair.after.role == CHECK]
    keys = ["model", "scenario", "run", "languages"]
    caption = "Accuracy without the item's image. If it does not fall, the image is not helping."
    rows, shown = _rows(pairs, keys, totals=True), [*keys, "before", "after", *TEST]
    return _table("image-checks", "Use of the image", caption, pairs, rows, shown)


def _rows(pairs: list[Pair], keys: list[str], totals: bool = False) -> list[Row]:
    """One row for each value of `keys`. `totals` puts first the rows over all that differs."""
    levels: list[Row] = [{}]
    if totals and len({pair.after.scenario for pair in pairs}) > 1:
        levels.insert(0, {"scenario": ALL})
    if totals and len({pair.after.model for pair in pairs}) > 1:
        levels.insert(0, {"model": ALL, "scenario": ALL})
    named = [(_names(pair) | level, pair) for level in levels for pair in pairs]
    sets = grouped(named, lambda each: tuple((key, each[0][key]) for key in keys))
    return corrected([dict(key) | measure([pair for _, pair in sets[key]]) for key in sets])


def _names(pair: Pair) -> Row:
    cell = pair.after
    return {
        "model": cell.model,
        "scenario": cell.scenario,
        "run": cell.label,
        "role": cell.role,
        "setting": describe_setting(cell.setting) or None,
        "language": cell.language,
        "languages": "English" if cell.language == ENGLISH else "others",
        "against": pair.before.label,
    }


def _table(
    name: str, title: str, caption: str, pairs: list[Pair], rows: list[Row], shown: list[str]
) -> Table:
    if any("groups" in row for row in rows):
        caption = f"{caption} {METHOD}"
    folded = "language" in shown or "against" in shown
    return Table(name, title, caption, basis_of_pairs(pairs), rows, shown, folded)


def basis_of_pairs(pairs: list[Pair]) -> Basis:
    return basis_of([pair.after for pair in pairs], "cells weigh the same")
