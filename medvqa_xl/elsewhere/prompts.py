"""`medvqa-xl prompts`."""

import io
import json
from functools import cache
from pathlib import Path

import PIL.Image

from dataset_builder.errors import MedVqaError
from dataset_builder.files import atomic_path
from dataset_builder.items import TEST, short_digest
from dataset_builder.tables import write_csv
from lmeval_tasks.dataset import open_scenario
from lmeval_tasks.prompts import IMAGE, prompt_for

JSON_LINES, CSV = "prompts.jsonl", "prompts.csv"


def export_prompts(out: Path, scenarios: list[str], languages: list[str]) -> str:
    """The test half, without its keys."""
    if (out / JSON_LINES).exists() or (out / CSV).exists():
        raise MedVqaError(f"{out} holds prompts, and perhaps their replies. Choose another --out.")
    rows = [
        row
        for scenario in scenarios
        for language in languages
        for row in open_scenario(scenario).rows(TEST, language)
    ]

    @cache
    def saved(file: bytes) -> str:
        name = f"images/{short_digest(file)}.{PIL.Image.open(io.BytesIO(file)).format}".lower()
        with atomic_path(out / name) as draft:
            draft.write_bytes(file)
        return name

    lines, table = [], []
    for row in rows:
        images = [saved(image["bytes"]) for image in row["images"]]
        entry = {"id": row["id"], "language": row["language"], "scenario": row["scenario"]}
        entry["prompt"] = prompt_for(row).removeprefix(IMAGE * len(images))
        lines.append(json.dumps(entry | {"images": images}, ensure_ascii=False) + "\n")
        table.append(entry | {"images": " ".join(images)})
    with atomic_path(out / JSON_LINES) as draft:
        draft.write_text("".join(lines), encoding="utf-8")
        write_csv(out / CSV, table)
    return (
        f"Wrote {len(rows):,} prompts and {saved.cache_info().currsize:,} images to {out}. Give a "
        "model the images in order, then the prompt. Add its `reply`, and run `medvqa-xl score`."
    )
