"""Invented rows in MMXU's format, with drawn films laid out as MIMIC-CXR-JPG's are."""

import json
import random

import PIL.Image

MARK = "Zyxq"  # In every question, so that a leak can be searched for.
KINDS = ("improved", "no change", "worsen")
SUBJECTS = ("right pleural effusion", "opacity in the left lung", "odd finding")


def invented_rows(count):
    chance = random.Random(0)
    for number in range(count):
        patient = 10_000_000 + chance.randrange(count * 2 // 5)
        prior, current = (f"files/p10/p{patient}/s5{patient}{n}/{patient}-{n}.jpg" for n in (0, 1))
        yield {
            "id": number,
            "content_type": KINDS[number % 3],
            "question": f"{MARK} {number}: how has the {chance.choice(SUBJECTS)} changed?",
            "options": dict(zip("ABCD", ["Better", "Same", "Worse", "Gone"], strict=True)),
            "answer": chance.choice("ABCD"),
            "cur_image_path": current,
            "prior_image_path": [prior] if number % 2 else prior,
        }


def write_rows(rows, file):
    file.write_text("\n".join(map(json.dumps, rows)))
    return file


def write_mmxu(folder, count, side=32):
    """The options of `medvqa-xl build` that name them."""
    rows = list(invented_rows(count))
    for row in rows:
        for name in _films(row):
            if not (path := folder / "mimic" / name).exists():
                path.parent.mkdir(parents=True)
                pixels = PIL.Image.frombytes("L", (8, 8), random.Random(name).randbytes(64))
                pixels.resize((side, side)).save(path)
    return "--mmxu", write_rows(rows, folder / "mmxu.jsonl"), "--mimic", folder / "mimic"


def _films(row):
    prior = row["prior_image_path"]
    return *(prior if isinstance(prior, list) else [prior]), row["cur_image_path"]
