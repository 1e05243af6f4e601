"""Items on which a model's languages disagree."""

import base64
import io
from collections.abc import Callable
from functools import cache
from pathlib import Path

import pandas as pd
import PIL.Image

from dataset_builder.errors import MedVqaError
from dataset_builder.items import TEST, Halves
from dataset_builder.languages import ENGLISH
from dataset_builder.scenarios import RESTRICTED, SCENARIOS
from hub_card.card import scenario_digest
from hub_card.folder import read_folder
from medvqa_xl.report.cells import STEERING, UNREADABLE, Cell, grouped
from medvqa_xl.report.content import Row
from medvqa_xl.study.files import BASELINE

MOST_EXAMPLES, MOST_A_SCENARIO = 8, 3
THUMBNAIL = (448, 448)


def choose_examples(cells: list[Cell], notes: list[str]) -> list[Row]:
    shown = [c for c in cells if c.answers is not None and c.role in (BASELINE, STEERING)]
    shown = [cell for cell in shown if cell.scenario not in RESTRICTED]
    sets = grouped(shown, lambda cell: (cell.model, cell.scenario)).values()
    count = min(MOST_A_SCENARIO, max(1, MOST_EXAMPLES // max(1, len(sets))))
    read_dataset = cache(_read_dataset)
    examples = []
    for same in sets:
        if ids := _disputed(same)[:count]:
            images = _images(same[0], ids, read_dataset, notes)
            examples += [_example(same, item) | {"images": images.get(item, [])} for item in ids]
    return examples


def _disputed(cells: list[Cell]) -> list[str]:
    """One item a group. Right in English comes first, then the most readable dissent."""
    baselines = {
        c.language: c.answers for c in cells if c.run == BASELINE and c.answers is not None
    }
    if len(baselines) < 2:
        return []
    anchor = baselines.get(ENGLISH, next(iter(baselines.values())))
    read = pd.DataFrame({language: answers["read"] for language, answers in baselines.items()})
    differs = read.ne(anchor["read"], axis="index")
    ranked = anchor.assign(dissent=(differs & (read != UNREADABLE)).sum(axis="columns"))
    ranked = ranked[differs.any(axis="columns")]
    ranked = ranked.sort_values(["correct", "dissent"], ascending=False, kind="stable")
    return list(ranked.drop_duplicates("group").index)


def _example(cells: list[Cell], item: str) -> Row:
    languages: dict[str, Row] = {}
    for cell in cells:
        if cell.answers is None:
            continue
        row = cell.answers.loc[item]
        asked = {"question": row["question"], "options": row["options"], "replies": {}}
        languages.setdefault(cell.language, asked)["replies"][cell.label] = {
            "reply": row["reply"],
            "read": row["read"] or None,
            "correct": bool(row["correct"]),
        }
    return (
        {"model": cells[0].model, "scenario": cells[0].scenario, "id": item}
        | {name: row[name] for name in ("answer", "source", "license")}
        | {"languages": languages}
    )


def _read_dataset(location: str) -> Halves | None:
    """Only a folder that is already there: a report never downloads or builds."""
    try:
        return read_folder(Path(location), SCENARIOS.keys() - RESTRICTED)
    except MedVqaError:
        return None


def _images(
    cell: Cell, ids: list[str], read_dataset: Callable[[str], Halves | None], notes: list[str]
) -> dict[str, list[str]]:
    halves = read_dataset(str(cell.dataset))
    if halves is None or scenario_digest(halves, cell.scenario) != cell.digest:
        notes.append(
            f"The {cell.scenario} examples have no images, because no dataset folder with digest "
            f"{cell.digest} is at {cell.dataset}."
        )
        return {}
    rows = {row["id"]: row for row in halves[TEST] if row["id"] in ids}
    return {item: [_thumbnail(each["bytes"]) for each in rows[item]["images"]] for item in rows}


def _thumbnail(content: bytes) -> str:
    image, file = PIL.Image.open(io.BytesIO(content)).convert("RGB"), io.BytesIO()
    image.thumbnail(THUMBNAIL)
    image.save(file, "JPEG", quality=85)
    return f"data:image/jpeg;base64,{base64.b64encode(file.getvalue()).decode()}"
