"""Does steering help?"""

from statistics import fmean

from dataset_builder.languages import ENGLISH
from medvqa_xl.report.cells import CONTROL, ROLES, STEERING, Cell, grouped
from medvqa_xl.report.content import ALL, Finding, Row
from medvqa_xl.report.statistics import ALPHA
from medvqa_xl.report.summary.words import p_value, points, scope, widest
from medvqa_xl.report.tables.answers import majority
from medvqa_xl.study.files import FIXED, TUNED

QUESTION = "Does steering help?"
NAMES = {
    FIXED: "the paper's fixed setting",
    TUNED: "the tuned setting",
    "xlrepe": "XLRepE",
    "steered": "steering",
}


def steering_finding(cells: list[Cell], tables: dict[str, list[Row]]) -> Finding:
    runs = grouped(tables["table9"], lambda row: row["run"])
    if not runs:
        return Finding(QUESTION, "Unknown.", "That needs a steered run and its baseline.")
    # Chosen without looking at the gains, since the best of several would flatter steering.
    lead = max(runs, key=lambda run: (run.startswith(TUNED), runs[run][0]["cells"]))
    total, name = runs[lead][0], NAMES.get(lead, lead)
    steered = [cell for cell in cells if cell.label == lead and cell.language != ENGLISH]
    duels = [
        row
        for row in tables["head-to-head"]
        if row["run"] == lead and ROLES.get(row["against"]) != STEERING
    ]
    if all(cell.setting and cell.setting.method == "none" for cell in steered):
        answer, evidence = "Not in tuning.", "The unsteered model was kept."
    else:
        answer = _verdict(total)
        evidence = f"Outside English, {name} gives {points(total, unit=' points')}."
        evidence += _reservations(steered, widest(duels)) if _is_gain(total) else ""

    details = [_describe(run, runs[run][0]) for run in sorted(runs, key=lambda run: run != lead)]
    if total["model"] == ALL:
        each = {row["model"]: row for row in runs[lead][1:]}
    else:
        each = {row["scenario"].upper(): row for row in tables["gains"] if row["run"] == lead}
    if len(each) > 1:
        gains = ", ".join(f"{key} {points(row)}" for key, row in each.items())
        details.append(f"Gain from {name} for {gains}.")
    if duels:
        leads = ", ".join(f"{row['against']} {points(row)}" for row in widest(duels))
        details.append(f"Lead of {name} on {scope(duels)} over {leads}.")
    return Finding(QUESTION, answer, evidence, details)


def _is_gain(row: Row) -> bool:
    p = row["change_p_holm"]
    return bool(row["change"] > 0 and p is not None and p < ALPHA)


def _reservations(steered: list[Cell], duels: list[Row]) -> str:
    text = ""
    controls = [row for row in duels if ROLES.get(row["against"]) == CONTROL]
    if unbeaten := [row["against"] for row in controls if not _is_gain(row)]:
        text += f" It does not clearly beat the {' or the '.join(unbeaten)} control."
    below = [
        scenario.upper()
        for scenario, same in grouped(steered, lambda cell: cell.scenario).items()
        if same[0].answers is not None
        if fmean(cell.accuracy for cell in same) <= majority(same[0].answers)[1]
    ]
    return text + (f" A constant answer still does as well on {', '.join(below)}." if below else "")


def _verdict(row: Row) -> str:
    if row["change_p_holm"] is None:
        return "These data allow no test."
    if row["change_p_holm"] >= ALPHA:
        return "Not detectably."
    if row["change"] < 0:
        return "No, it hurts."
    if "by_answers" not in row:
        return "Yes, going by the totals."
    if row["by_readability"] > row["by_answers"]:
        return "Yes, but mostly by making replies readable."
    return "Yes."


def _describe(run: str, row: Row) -> str:
    name = NAMES.get(run, run)
    text = f"{name[0].upper()}{name[1:]}: {points(row)}, {p_value(row['change_p_holm'])}."
    if row["change_detectable"] is not None:
        text += f" The smallest detectable gain is {row['change_detectable']:.1f}."
    if "by_answers" not in row:
        text += f" {row['cells_up']} of {row['cells']} cells rise and {row['cells_down']} fall."
        if "t" in row:
            text += f" Taking cells as independent, as the paper does: {points(row, 'mean_gain')}."
        return text
    text += f" Readability gives {points(row, 'by_readability')}"
    text += f" and changed answers {points(row, 'by_answers')}."
    if "agreement" in row:
        text += f" Agreement with English: {points(row, 'agreement')}."
    return text
