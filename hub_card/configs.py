"""The card's YAML header, which is all that `datasets` needs to load the folder."""

from collections.abc import Iterable
from typing import Any

from dataset_builder.items import SPLITS
from dataset_builder.scenarios import DEMO, RESTRICTED, SCENARIOS

FORMAT_KEY = "medvqa_xl_format"
FORMAT_VERSION = 1
WITHHELD_KEY = "medvqa_xl_withheld"

DataFiles = dict[tuple[str, str], str]  # (source, split) -> path within the folder


def configs(
    scenarios: list[str], languages: list[str], files: DataFiles, digest: str
) -> list[dict[str, Any]]:
    """Every config is a filtered view of the same files, so that images are stored once."""

    def view(name: str, codes: Iterable[str], **extra: object) -> dict[str, Any]:
        sources = dict.fromkeys(SCENARIOS[code].source for code in codes)
        return {
            "config_name": name,
            # `datasets` keys its cache on this header alone: without a digest it serves old rows.
            "description": f"Content digest {digest}",
            "data_files": [
                {"split": split, "path": [files[source, split] for source in sources]}
                for split in SPLITS
            ],
            **extra,
        }

    each = [view(code, [code], filters=[["scenario", "==", code]]) for code in scenarios]
    # Restricted rows are loaded only by their own name.
    if not (shared := [code for code in scenarios if code not in RESTRICTED]):
        return each
    return [
        view("demo" if shared[0] in DEMO else "all", shared, default=True),
        *each,
        *(view(code, shared, filters=[["language", "==", code]]) for code in languages),
    ]
