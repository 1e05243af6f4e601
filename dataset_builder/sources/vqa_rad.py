"""PR and AAR: the yes/no questions of VQA-RAD (Lau et al. 2018)."""

import json
from collections.abc import Callable
from functools import cache
from typing import Any

from dataset_builder.files import read_stored
from dataset_builder.items import ImageFile, Item, Label, Text, tidy
from dataset_builder.labels import label_question
from dataset_builder.upstream import SourceFiles, Upstream, open_source

QUESTIONS = "VQA_RAD Dataset Public.json"
QUESTIONS_DIGEST = "948b7156059b864c"
UPSTREAM = Upstream(
    title="VQA-RAD",
    folder="vqa-rad",
    downloads={
        QUESTIONS: "https://osf.io/download/6qdas/",
        "images.zip": "https://files.osf.io/v1/resources/89kps/providers/osfstorage/5b21453986d8510011c277bc/?zip=",
    },
    contents=f"{QUESTIONS!r} and the synpic*.jpg images (loose or zipped)",
)

# Mixed types, such as "PRES, ATTRIB", belong to neither scenario.
SCENARIO_OF_TYPE = {"PRES": "pr", "ABN": "pr"} | dict.fromkeys(
    ("SIZE", "ATTRIB", "COLOR", "POS"), "aar"
)
FACTOR_OF_TYPE = {
    "SIZE": "size",
    "COLOR": "density or signal",
    "POS": "position",
    "ABN": "any abnormality",
}
ANATOMY_OF_ORGAN = {"HEAD": "head", "CHEST": "chest", "ABD": "abdomen"}

Record = dict[str, Any]


def items() -> list[Item]:
    stored = {entry["image"]: entry for entry in read_stored("vqa-rad-images.csv")}
    with open_source(UPSTREAM) as files:
        image = cache(lambda name: files.image(name, stored[name]["digest"]))
        return [_item(record, stored[record["image_name"]], image) for record in records(files)]


def records(files: SourceFiles) -> list[Record]:
    return [
        record
        for record in json.loads(files.read(QUESTIONS, QUESTIONS_DIGEST))
        if record["question_type"] in SCENARIO_OF_TYPE and answer(record) in ("yes", "no")
    ]


def answer(record: Record) -> str:
    return str(record["answer"]).strip().lower()


def factor(record: Record) -> Label:
    kind = record["question_type"]
    if kind in FACTOR_OF_TYPE:
        return Label(FACTOR_OF_TYPE[kind], "metadata")
    return label_question(Text(record["question"]), SCENARIO_OF_TYPE[kind])


def _item(record: Record, stored: dict[str, str], image: Callable[[str], ImageFile]) -> Item:
    scenario = SCENARIO_OF_TYPE[record["question_type"]]
    return Item(
        id=f"{scenario}-{int(record['qid']):04}",
        scenario=scenario,
        split=stored["split"],
        images=(image(record["image_name"]),),
        text=Text(tidy(record["question"])),
        answer=answer(record),
        group=stored["group"],
        anatomy=Label(ANATOMY_OF_ORGAN[record["image_organ"]], "metadata"),
        factor=factor(record),
        source="VQA-RAD",
        license="CC0-1.0",
    )
