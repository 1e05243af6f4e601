"""Where is accuracy lost?"""

from statistics import fmean

from dataset_builder.languages import ENGLISH, LANGUAGES
from medvqa_xl.report.cells import Cell, grouped
from medvqa_xl.report.content import ALL, Finding, Row
from medvqa_xl.report.statistics import ALPHA
from medvqa_xl.report.summary.words import narrower, points, widest
from medvqa_xl.report.tables.answers import majority
from medvqa_xl.study_files import BASELINE

QUESTION = "Where is accuracy lost?"


def gap_finding(cells: list[Cell], tables: dict[str, list[Row]]) -> Finding:
    gaps = tables["gaps"]
    if not gaps:
        return Finding(QUESTION, "Unknown: that needs English and another language, unsteered.", [])
    total, several = gaps[0], gaps[0]["model"] == ALL
    scores = f"{total['english']:.1f}% in English and {total['other']:.1f}% in the other languages"
    if total["change_p_holm"] is not None and total["change_p_holm"] >= ALPHA:
        answer = f"No clear gap: {scores}, {points(total, unit=' points')}."
    else:
        answer = f"The mean is {scores}: {points(total, unit=' points')}."
    details = [
        f"{row['model'] if several else row['scenario'].upper()}: {_describe(row, cells)}"
        for row in narrower(gaps)
    ]
    if several and len(scenarios := grouped(tables["gaps-by-language"], _scenario)) > 1:
        means = [
            f"{name} {fmean(r['change'] for r in scenarios[name]):+z.1f}" for name in scenarios
        ]
        details.append(f"By scenario: {', '.join(means)}.")
    checks = [row for row in widest(tables["image-checks"]) if row["languages"] == "English"]
    if checks:
        changes = ", ".join(f"{row['run']} {points(row)}" for row in checks)
        details.append(f"Change in English without the right image: {changes}.")
    return Finding(QUESTION, answer, details)


def _scenario(row: Row) -> str:
    return str(row["scenario"]).upper()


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
    text = f"{row['english']:.1f}% against {row['other']:.1f}%"
    text += f"; lowest in {worst} ({means[worst]:.1f}%)." if len(means) > 1 else "."
    if any(unreadable := [cell.unreadable for cell in others if cell.unreadable is not None]):
        text += f" Outside English, {fmean(unreadable):.1f}% of replies are unreadable."
    if row["scenario"] != ALL and others[0].answers is not None:
        key, score = majority(others[0].answers)
        text += f' Always answering "{key}" scores {score:.1f}%.'
    return text
