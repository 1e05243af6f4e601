"""Where is accuracy lost?"""

from statistics import fmean

from dataset_builder.languages import ENGLISH, LANGUAGES
from medvqa_xl.report.cells import Cell, grouped
from medvqa_xl.report.content import ALL, Finding, Row
from medvqa_xl.report.statistics import ALPHA
from medvqa_xl.report.summary.words import narrower, points, scope, widest
from medvqa_xl.report.tables.answers import majority
from medvqa_xl.study.files import BASELINE

QUESTION = "Where is accuracy lost?"


def gap_finding(cells: list[Cell], tables: dict[str, list[Row]]) -> Finding:
    gaps, each = tables["gaps"], tables["gaps-by-language"]
    if not gaps:
        return Finding(QUESTION, "Unknown.", "That needs English and another language, unsteered.")
    total, several = gaps[0], gaps[0]["model"] == ALL
    scenarios, languages = _mean_gaps(each, "scenario"), _mean_gaps(each, "language")
    if total["change_p_holm"] is not None and total["change_p_holm"] >= ALPHA:
        answer = "No clear gap overall."
    elif total["change"] >= 0:
        answer = "English is not ahead overall."
    else:
        answer = "Most in " if len(languages) > 1 else "In "
        answer += LANGUAGES[next(iter(languages))].name
        answer += f", and in {next(iter(scenarios)).upper()}." if len(scenarios) > 1 else "."
    evidence = (
        f"Mean accuracy is {total['english']:.1f}% in English and {total['other']:.1f}% outside "
        f"it: {points(total, unit=' points')}."
    )
    details = [
        f"{row['model'] if several else row['scenario'].upper()}: {_describe(row, cells)}"
        for row in narrower(gaps)
    ]
    if several and len(scenarios) > 1:
        means = ", ".join(f"{code.upper()} {gap:+z.1f}" for code, gap in scenarios.items())
        details.append(f"By scenario: {means}.")
    checks = [row for row in tables["image-checks"] if row["languages"] == "English"]
    if checks:
        changes = ", ".join(f"{row['run']} {points(row)}" for row in widest(checks))
        details.append(f"English without the right image, on {scope(checks)}: {changes}.")
    return Finding(QUESTION, answer, evidence, details)


def _mean_gaps(rows: list[Row], column: str) -> dict[str, float]:
    """The largest loss first."""
    sets = grouped(rows, lambda row: row[column])
    means = {name: fmean(row["change"] for row in same) for name, same in sets.items()}
    return dict(sorted(means.items(), key=lambda each: each[1]))


def _describe(row: Row, cells: list[Cell]) -> str:
    others = [
        cell
        for cell in cells
        if cell.model == row["model"] and row["scenario"] in (ALL, cell.scenario)
        if cell.run == BASELINE and cell.language != ENGLISH
    ]
    languages = grouped(others, lambda cell: LANGUAGES[cell.language].name)
    means = {name: fmean(cell.accuracy for cell in same) for name, same in languages.items()}
    worst = min(means, key=lambda name: means[name])
    text = f"{row['english']:.1f}% in English, {row['other']:.1f}% outside it"
    text += f"; lowest in {worst} ({means[worst]:.1f}%)." if len(means) > 1 else "."
    if any(unreadable := [cell.unreadable for cell in others if cell.unreadable is not None]):
        text += f" Outside English, {fmean(unreadable):.1f}% of replies are unreadable."
    if row["scenario"] != ALL and others[0].answers is not None:
        key, score = majority(others[0].answers)
        text += f' Always answering "{key}" scores {score:.1f}%.'
    return text
