"""Writes worldmedqa-items.csv: the digests by which each item is known, its group and its half."""

from difflib import SequenceMatcher
from itertools import combinations

from scipy.cluster.hierarchy import DisjointSet

from dataset_builder import matching
from dataset_builder.files import read_stored, write_stored
from dataset_builder.sources.worldmedqa import FILES, UPSTREAM, Record, english, read_records
from dataset_builder.tools.halves import Member, split_groups
from dataset_builder.upstream import open_source

# Questions on one case repeat its history, each in its own translation.
SAME_CASE = 0.6
SHORTEST_CASE = 25  # Words.


def group_cases(records: dict[str, Record]) -> dict[str, str]:
    words = {name: record.text.question.casefold().split() for name, record in records.items()}
    groups = DisjointSet(records)
    for one, other in combinations(records, 2):
        if one.split("-")[1] == other.split("-")[1]:
            is_case = min(len(words[one]), len(words[other])) >= SHORTEST_CASE
            alike = SequenceMatcher(None, words[one], words[other], autojunk=False)
            if alike.quick_ratio() >= SAME_CASE and alike.ratio() >= (
                SAME_CASE if is_case else 0.9
            ):
                groups.merge(one, other)
    return {name: min(groups.subset(name)) for name in records}


def main() -> None:
    records: dict[str, Record] = {}
    with open_source(UPSTREAM) as files:
        for country, file in FILES.items():
            for record in read_records(files, file):
                name = f"vti-{country}-{record.number}"
                records[f"{name}b" if name in records else name] = record
    labels = {entry["id"]: entry for entry in read_stored("worldmedqa-labels.csv")}
    group_of = group_cases(records)
    half_of = split_groups(
        [
            Member(group_of[name], "vti", labels[name]["anatomy"], labels[name]["factor"], each.key)
            for name, each in records.items()
        ]
    )
    rows = []
    for name, record in records.items():
        plain = matching.letters(record.text.question)
        text = english(record.text, len(plain), labels[name])
        answer_digests = {record.answer_digest, record._replace(text=text).answer_digest}
        rows.append(
            {
                "id": name,
                "group": group_of[name],
                "split": half_of[group_of[name]],
                "fingerprint": text.fingerprint,
                "answer_digests": " ".join(sorted(answer_digests)),
                "length": str(len(plain)),
                "blocks": " ".join(matching.blocks(plain)),
            }
        )
    write_stored("worldmedqa-items.csv", rows)


if __name__ == "__main__":
    main()
