"""Prints LaBSE's margins on WorldMedQA-V's own Spanish and Japanese, which set the threshold.

Usage: python benchmarks/labse_threshold.py FOLDER, with {japan,spain}_{english,local}*.tsv in it.
"""

import sys
from pathlib import Path

import numpy as np

from dataset_builder.checks.findings import QUESTION, Pair
from dataset_builder.checks.meaning import margins
from dataset_builder.files import read_stored
from dataset_builder.sources.worldmedqa import Record, read_records
from dataset_builder.upstream import SourceFiles
from medvqa_xl.labse import load_labse


def records(folder: Path, pattern: str) -> list[Record]:
    files = SourceFiles(folder)
    files.scan()
    return read_records(files, next(folder.glob(pattern)).name)


def whole_pairs(folder: Path) -> list[Pair]:
    """Items whose English is neither cut off nor flagged."""
    labels = read_stored("worldmedqa-labels.csv")
    faulty = {each["id"] for each in labels if each["ending"] or each["options"] or each["flags"]}
    pairs = []
    for country, language in (("spain", "es"), ("japan", "ja")):
        both = (records(folder, f"{country}_{kind}*.tsv") for kind in ("english", "local"))
        for english, local in zip(*both, strict=True):
            name = f"vti-{country}-{english.number}"
            if name not in faulty:
                pairs.append(Pair(name, language, QUESTION, english.text[0], local.text[0]))
                options = zip("ABCD", english.text.options, local.text.options, strict=True)
                pairs += [Pair(name, language, *option) for option in options]
    return pairs


if __name__ == "__main__":
    pairs = whole_pairs(Path(sys.argv[1]))
    found = {each: each.in_english for each in margins(pairs, load_labse())}
    for kind, is_question in (("questions", True), ("options", False)):
        values = [gap for each, gap in found.items() if (each.pair.part == QUESTION) == is_question]
        middle, high, top = np.percentile(values, [50, 99, 100])
        print(f"{len(values)} {kind}: median {middle:.3f}, 99% {high:.3f}, largest {top:.3f}")
