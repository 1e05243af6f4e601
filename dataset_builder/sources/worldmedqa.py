"""VTI: the exam questions of WorldMedQA-V (Matos et al. 2024)."""

import base64
import io
from collections import defaultdict
from typing import NamedTuple

import pandas as pd
import PIL.Image
from huggingface_hub import hf_hub_url

from dataset_builder import matching
from dataset_builder.files import read_stored
from dataset_builder.items import CALIBRATION, TEST, ImageFile, Item, Label, LeftOut, Text, tidy
from dataset_builder.pixels import UNREADABLE, pixel_digest
from dataset_builder.upstream import SourceError, SourceFiles, Upstream, open_source

REVISION = "7d4b008bdba5c961a249cf44c9a552675d351ca5"
FILES = {each: f"{each}_english_processed.tsv" for each in ("brazil", "israel", "japan", "spain")}
UPSTREAM = Upstream(
    title="WorldMedQA-V",
    folder="worldmedqa",
    downloads={
        name: hf_hub_url("WorldMedQA/V", name, repo_type="dataset", revision=REVISION)
        for name in FILES.values()
    },
    contents="the four *_english_processed.tsv files",
)


class Record(NamedTuple):
    number: str
    text: Text
    key: str
    image: str  # base64

    @property
    def answer_digest(self) -> str:
        return matching.digest([*self.text.options, self.key])


def read_records(files: SourceFiles, name: str) -> list[Record]:
    try:
        table = pd.read_csv(io.BytesIO(files.read(name)), sep="\t", dtype=str, na_filter=False)
        table = table.rename(columns=lambda column: column.strip().lower())
        return [
            Record(
                number=row["index"],
                text=Text(tidy(row["question"]), tuple(tidy(row[letter]) for letter in "abcd")),
                key=row["correct_option"].strip().upper(),
                image=row.get("image", ""),
            )
            for row in table.to_dict("records")
        ]
    except (ValueError, KeyError) as error:
        raise SourceError(
            f"{name!r} in {files.folder} is not the published tab-separated file ({error!r})"
        ) from error


def items() -> list[Item | LeftOut]:
    candidates: dict[tuple[str, str], list[Record]] = defaultdict(list)
    with open_source(UPSTREAM) as files:
        for country, name in FILES.items():
            for published in read_records(files, name):
                candidates[country, published.answer_digest].append(published)

    labels = {entry["id"]: entry for entry in read_stored("worldmedqa-labels.csv")}
    found: list[Item | LeftOut] = []
    pictures = {}
    for stored in read_stored("worldmedqa-items.csv"):
        entry = stored | labels[stored["id"]]
        record = _take_match(entry, candidates)
        if record is None:
            found.append(LeftOut(entry["id"], "no row has its question, options and key"))
            continue
        try:
            image = _image(record, entry["id"])
            pictures[entry["id"]] = pixel_digest(image["bytes"])
        except UNREADABLE:
            found.append(LeftOut(entry["id"], "its image is missing or damaged"))
            continue
        found.append(_item(entry, record, image))
    return _without_leaks(found, pictures)


def _take_match(
    entry: dict[str, str], candidates: dict[tuple[str, str], list[Record]]
) -> Record | None:
    _, country, number = entry["id"].split("-")
    for answer_digest in entry["answer_digests"].split():
        records = candidates[country, answer_digest]
        # Some items differ only in their image, so among equals the row's number decides.
        for record in sorted(records, key=lambda each: each.number != number.removesuffix("b")):
            if matching.agrees(record.text.question, entry["blocks"].split(), int(entry["length"])):
                records.remove(record)
                return record
    return None


def _image(record: Record, name: str) -> ImageFile:
    content = base64.b64decode(record.image)
    with PIL.Image.open(io.BytesIO(content)) as image:
        return ImageFile(bytes=content, path=f"{name}.{str(image.format).lower()}")


def english(published: Text, length: int, label: dict[str, str]) -> Text:
    """The text that was translated: the first `length` letters, and what we restored."""
    stem, punctuation = matching.cut_after(published.question, length)
    options = tuple(label["options"].split("|")) if label["options"] else published.options
    return Text(tidy(stem + (label["ending"] or punctuation)), options)


def _item(entry: dict[str, str], record: Record, image: ImageFile) -> Item:
    text = english(record.text, int(entry["length"]), entry)
    flags = entry["flags"].split()
    restored = bool(entry["ending"] or entry["options"])
    if len(matching.letters(record.text.question)) < int(entry["length"]):
        # This copy stops before the one that was translated, so our ending would not join on.
        text, restored = Text(record.text.question, text.options), bool(entry["options"])
        flags.append("cut-off")
    return Item(
        id=entry["id"],
        scenario="vti",
        split=entry["split"],
        images=(image,),
        text=text,
        answer=record.key,
        group=entry["group"],
        anatomy=Label(entry["anatomy"], "model"),
        factor=Label(entry["factor"], "model"),
        source="WorldMedQA-V",
        license="other",
        flags=(*flags, "restored") if restored else tuple(flags),
        english="original, model-restored" if restored else "original",
        translated_from=entry["fingerprint"],
    )


def _without_leaks(found: list[Item | LeftOut], pictures: dict[str, str]) -> list[Item | LeftOut]:
    """The halves were drawn without the images, so a picture may turn out to be in both."""
    tested = {
        pictures[each.id]: each.id
        for each in found
        if isinstance(each, Item) and each.split == TEST
    }
    return [
        LeftOut(each.id, f"test item {tested[pictures[each.id]]} has its picture", unmatched=False)
        if isinstance(each, Item) and each.split == CALIBRATION and pictures[each.id] in tested
        else each
        for each in found
    ]
