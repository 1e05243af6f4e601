"""The sheet for one language, with the doubtful items first."""

from collections import defaultdict
from pathlib import Path

from dataset_builder.checks import run_checks
from dataset_builder.checks.meaning import Embed
from dataset_builder.errors import MedVqaError
from dataset_builder.items import FLAGS, Halves, Row
from dataset_builder.languages import ENGLISH, Language
from dataset_builder.lettered import lettered
from dataset_builder.reviews import LINGUISTIC, MEDICAL, marks_of, text_of
from dataset_builder.tables import write_csv
from medvqa_xl.reviewing.workbook import write_workbook

CRITERIA = """Write pass, fail or discard under medical, linguistic or both, and your name.
Medical: the same meaning and detail; standard terms; no new hint about the image; the same key.
Linguistic: sound grammar; natural wording; a question stays a question; options keep their order.
With fail, write the smallest correction: the question, or option lines such as "B. …", or all.
Discard removes the item from every language."""
HARMLESS_FLAGS = {"synthetic", "options-in-image"}


def export_sheet(
    halves: Halves, scenarios: list[str], language: Language, out: Path, embed: Embed | None
) -> str:
    if out.suffix.lower() not in (".xlsx", ".csv"):
        raise MedVqaError(f"Give --out a name that ends in .xlsx or .csv, not {out.name}.")
    if out.exists():
        raise MedVqaError(f"{out} exists, and may hold a review. Choose another --out.")
    everything = [row for rows in halves.values() for row in rows if row["scenario"] in scenarios]
    english = {row["id"]: row for row in everything if row["language"] == ENGLISH}
    rows = [row for row in everything if row["language"] == language.code != ENGLISH]
    if not rows:
        raise MedVqaError(
            f"The dataset has no {language.name} translations of {', '.join(scenarios)}. Name "
            "another language, or run `medvqa-xl translate` and `medvqa-xl build`."
        )
    found = defaultdict(list)
    for finding in run_checks(halves, embed, only=language.code):
        found[finding.id].append(f"{finding.check}: {finding.detail}")
    doubts = {row["id"]: [*found[row["id"]], *_doubts(row)] for row in rows}
    rows.sort(
        key=lambda row: (
            {MEDICAL, LINGUISTIC} <= set(marks_of(row)),
            -len(found[row["id"]]),
            -len(doubts[row["id"]]),
        )
    )
    table = [_line(row, english[row["id"]], doubts[row["id"]]) for row in rows]
    if out.suffix.lower() == ".csv":
        write_csv(out, table)
    else:
        write_workbook(out, table, [row["images"] for row in rows], language.right_to_left)
    doubtful = sum(map(bool, doubts.values()))
    return f"Wrote {len(rows):,} items to {out}. {doubtful:,} are doubtful."


def _doubts(row: Row) -> list[str]:
    return [FLAGS.get(flag, flag) for flag in row["flags"] if flag not in HARMLESS_FLAGS]


def _line(row: Row, english: Row, doubts: list[str]) -> dict[str, str]:
    return {
        "id": row["id"],
        "english": lettered(text_of(english)),
        "translation": lettered(text_of(row)),
        **dict.fromkeys(["correction", "medical", "linguistic", "reviewer", "comment"], ""),
        "answer": row["answer"],
        "doubts": "\n".join(doubts),
        "criteria": CRITERIA,
        "language": row["language"],
        "made": row["translation"],
    }
