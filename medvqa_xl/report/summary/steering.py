"""Does steering help, and with which settings?"""

from medvqa_xl.report.cells import CONTROL, ROLES, STEERING, Cell, grouped
from medvqa_xl.report.content import ALL, Finding, Row
from medvqa_xl.report.statistics import ALPHA, POWER
from medvqa_xl.report.summary.words import p_value, points, widest
from medvqa_xl.study_files import FIXED, TUNED

QUESTION = "Does steering help?"
NAMES = {
    FIXED: "the paper's setting",
    TUNED: "the tuned setting",
    "xlrepe": "XLRepE",
    "steered": "steering",
}


def steering_finding(cells: list[Cell], tables: dict[str, list[Row]]) -> Finding:
    runs = grouped(tables["table9"], lambda row: row["run"])
    if not runs:
        return Finding(QUESTION, "Unknown: that needs a steered run and its baseline.", [])
    # Chosen without looking at the gains, since the best of several would flatter steering.
    lead = max(runs, key=lambda run: (run.startswith(TUNED), runs[run][0]["cells"]))
    total, name = runs[lead][0], NAMES.get(lead, lead)
    against = widest([row for row in tables["head-to-head"] if row["run"] == lead])
    settings = [cell.setting for cell in cells if cell.label == lead]
    if all(setting and setting.method == "none" for setting in settings):
        answer = "No setting beat the unsteered model on the calibration half."
    else:
        answer = f"{_verdict(total)} Outside English, {name} gives {points(total, unit=' points')}."
        controls = [row for row in against if ROLES.get(row["against"]) == CONTROL]
        unbeaten = [row["against"] for row in controls if not _is_gain(row)]
        if unbeaten and _is_gain(total):
            answer += f" It does not clearly beat the {' or the '.join(unbeaten)} control."

    details = [_describe(run, runs[run][0]) for run in sorted(runs, key=lambda run: run != lead)]
    if total["model"] == ALL:
        each = {row["model"]: row for row in runs[lead][1:]}
    else:
        each = {row["scenario"].upper(): row for row in tables["gains"] if row["run"] == lead}
    if len(each) > 1:
        details.append(", ".join(f"{key} {points(row)}" for key, row in each.items()) + ".")
    if others := [row for row in against if ROLES.get(row["against"]) != STEERING]:
        leads = ", ".join(f"{row['against']} {points(row)}" for row in others)
        details.append(f"Lead of {name} over {leads}.")
    if total["change_detectable"] is not None:
        details.append(
            f"The smallest gain that this sample would detect ({POWER:.0%} power, uncorrected) is "
            f"{total['change_detectable']:.1f} points."
        )
    return Finding(QUESTION, answer, details)


def _is_gain(row: Row) -> bool:
    return bool(row["change"] > 0 and row["change_p_holm"] is not None and _clear(row))


def _clear(row: Row) -> bool:
    return bool(row["change_p_holm"] < ALPHA)


def _verdict(row: Row) -> str:
    if row["change_p_holm"] is None:
        return "These data allow no test."
    if not _clear(row):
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


def settings_finding(tables: dict[str, list[Row]]) -> Finding | None:
    rows = tables["settings"]
    if not rows:
        return None
    several = len({row["model"] for row in rows}) > 1
    names = [f"{row['model']}, " * several + row["scenario"].upper() for row in rows]
    chosen = [f"{name}: {row['setting']}." for name, row in zip(names, rows, strict=True)]
    details = [
        f"{name}: of {row['settings_tried']} settings, chosen by {row['criterion']} on the "
        f"calibration half ({row['cv_chosen']:.1f}%; unsteered {row['cv_unsteered']:.1f}%)."
        for name, row in zip(names, rows, strict=True)
        if row["cv_chosen"] is not None and row["cv_unsteered"] is not None
    ]
    if several:
        return Finding("With which settings?", "Each model and scenario has its own.", chosen)
    return Finding("With which settings?", " ".join(chosen), details)
