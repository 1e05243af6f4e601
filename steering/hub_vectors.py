"""Steering vectors on the Hub: a model repository with one vectors file."""

import re
import tempfile
from pathlib import Path

from huggingface_hub import hf_hub_download

from dataset_builder.errors import MedVqaError
from dataset_builder.items import short_digest
from dataset_builder.scenarios import RESTRICTED
from hub_card.hub import HUB_ID, Repository, upload
from steering.vector_files import load_vectors

FILE = "vectors.safetensors"
ON_HUB = re.compile(rf"(?P<id>{HUB_ID})(?:@(?P<revision>[\w.-]+))?")
CARD = """---
tags: [medvqa-xl, steering-vectors]
---

# XLRepE steering vectors

For `{origin.model}` (revision `{origin.revision}`) at layer {origin.layer}, made by MedVQA-XL.
For research only. Scenarios and languages: {cells}.

```bash
lm_eval --model hf-steered --tasks medvqa_xl_{first.scenario}_{first.language} \\
  --model_args pretrained={origin.model},vectors={name}
```
"""


def vectors_path(given: str) -> Path:
    """A file, or a local copy of a Hub id's."""
    path, hub = Path(given).expanduser(), ON_HUB.fullmatch(given)
    if path.exists() or path.suffix == ".safetensors" or not hub:
        return path
    try:
        return Path(hf_hub_download(hub["id"], FILE, revision=hub["revision"]))
    except (OSError, ValueError) as error:
        raise MedVqaError(
            f"vectors={given} is not a file, and could not be fetched as a Hub id "
            f"({type(error).__name__}). Correct the name, or run `hf auth login`."
        ) from error


def publish_vectors(path: Path, to: Repository, dry: bool) -> str:
    cells = load_vectors(path)
    if restricted := {cell.scenario for cell in cells} & RESTRICTED.keys():
        raise MedVqaError(
            f"{path} holds vectors of {restricted.pop()}, which is restricted. Make a file of the "
            "other scenarios with `medvqa-xl calibrate --scenarios`."
        )
    content, (first, (_, origin)) = path.read_bytes(), next(iter(cells.items()))
    tag = f"layer-{origin.layer}-{short_digest(content)[:8]}"
    card = CARD.format(origin=origin, first=first, name=to.id, cells=", ".join(map(str, cells)))
    if not dry:
        with tempfile.TemporaryDirectory() as staged:
            Path(staged, FILE).write_bytes(content)
            Path(staged, "README.md").write_bytes(card.encode())
            upload(Path(staged), to, tag)
    verb = "Would publish" if dry else "Published"
    return f"{verb} {FILE} ({len(content):,} bytes) and README.md as {tag} to {to}."
