"""Times hf-steered against lmms-eval on PR at one tile. Give the Python that has lmms-eval."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from samples import MODEL, as_dataset, typical_groups
from timing import timed

from dataset_builder.items import short_digest
from lmeval_tasks.prompts import IMAGE, prompt_for
from steering.harness import SteeredModel

TASKS, GROUPS = ["medvqa_xl_pr"], 2


def exported(row: dict, folder: Path) -> str:
    (image,) = (image["bytes"] for image in row["images"])
    path = folder / f"{short_digest(image)}.jpg"
    path.write_bytes(image)
    text = prompt_for(row).removeprefix(IMAGE)
    content = [{"type": "image", "url": str(path)}, {"type": "text", "text": text}]
    return json.dumps({"messages": [{"role": "user", "content": content}], "answer": row["answer"]})


if __name__ == "__main__":
    ours = SteeredModel(MODEL, device="cpu", do_image_splitting=False)
    with as_dataset(typical_groups("pr", GROUPS, seed=0)):
        timed(ours, TASKS)  # Calibrates.
        steered = timed(ours, TASKS)
        ours.method = "none"
        unsteered = timed(ours, TASKS)
    with tempfile.TemporaryDirectory() as folder:
        rows = Path(folder, "rows.jsonl")
        rows.write_text("\n".join(exported(each.doc, rows.parent) for each in unsteered.requests))
        command = [sys.argv[1], Path(__file__).with_name("lmms_runner.py"), MODEL, rows, "8"]
        output = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout
    seconds, replies = json.loads(output.splitlines()[-1])
    same = sum(a.strip() == b.strip() for a, b in zip(replies, unsteered.replies, strict=True))
    print(f"{seconds / steered.seconds:.1f}× lmms-eval, {same} of {len(replies)} replies the same")
