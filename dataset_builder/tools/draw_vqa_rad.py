"""Writes vqa-rad-images.csv: each image's digest, group and half."""

from itertools import pairwise

from scipy.cluster.hierarchy import DisjointSet

from dataset_builder.files import write_stored
from dataset_builder.items import short_digest
from dataset_builder.sources import vqa_rad
from dataset_builder.tools.halves import Member, split_groups
from dataset_builder.upstream import open_source

# MedPix numbers a patient's images in a row, but may file them as separate cases
# (synpic39086 and synpic39088 are slices of one scan).
NEIGHBOUR_DISTANCE = 10


def group_images(records: list[vqa_rad.Record]) -> dict[str, str]:
    """Joins images of one case, of one pair of paraphrases, or with neighbouring numbers."""
    organs = {record["image_name"]: record["image_organ"] for record in records}
    groups = DisjointSet(organs)
    for link in ("image_case_url", "qid_linked_id"):
        first: dict[str, str] = {}
        for record in records:
            groups.merge(record["image_name"], first.setdefault(record[link], record["image_name"]))
    numbered = sorted((organs[name], int(name[6:-4]), name) for name in organs)
    for (organ, number, name), (next_organ, next_number, next_name) in pairwise(numbered):
        if organ == next_organ and next_number - number <= NEIGHBOUR_DISTANCE:
            groups.merge(name, next_name)
    return {name: min(groups.subset(name)).removesuffix(".jpg") for name in sorted(organs)}


def main() -> None:
    with open_source(vqa_rad.UPSTREAM) as files:
        records = vqa_rad.records(files)
        group_of = group_images(records)
        digests = {name: short_digest(files.read(name)) for name in group_of}
    members = [
        Member(
            group=group_of[record["image_name"]],
            scenario=vqa_rad.SCENARIO_OF_TYPE[record["question_type"]],
            anatomy=record["image_organ"],
            factor=vqa_rad.factor(record).value,
            answer=vqa_rad.answer(record),
        )
        for record in records
    ]
    half_of = split_groups(members)
    rows = [
        {"image": name, "digest": digests[name], "group": group, "split": half_of[group]}
        for name, group in group_of.items()
    ]
    write_stored("vqa-rad-images.csv", rows)


if __name__ == "__main__":
    main()
