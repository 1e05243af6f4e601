"""SIU: changes between two chest films of one patient, from RALO's opacity scores."""

import csv
import io
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cache

from dataset_builder.files import read_stored
from dataset_builder.items import LETTERS, ImageFile, Item, Label, Text
from dataset_builder.parquet import digest_rows
from dataset_builder.upstream import SourceError, SourceFiles, Upstream, open_source

SCORES = "ralo-dataset-metadata.csv"
SCORES_DIGEST = "e847be3ccc4370bc"
UPSTREAM = Upstream(
    title="RALO",
    folder="ralo",
    downloads={
        "RALO-Dataset.zip": "https://raw.githubusercontent.com/mlmed/covid-severity/5571e45b49bdba69161268f8bfaea90d698f9f55/RALO-Dataset.zip"
    },
    contents=f"RALO-Dataset.zip, or its {SCORES} and numbered films,",
)

WORDINGS = (
    "How has the {finding} of opacity in the {side} lung changed between the prior and the "
    "current radiograph?",
    "Compared with the prior radiograph, how has the {finding} of opacity in the {side} lung "
    "changed?",
    "What has happened to the {finding} of opacity in the {side} lung since the prior examination?",
    "What change does the current radiograph show in the {finding} of opacity in the {side} lung, "
    "relative to the prior one?",
    "Compare the two chest radiographs. How has the {finding} of opacity in the {side} lung "
    "evolved?",
    "Which option best describes the interval change in the {finding} of opacity in the {side} "
    "lung?",
    "On this follow-up radiograph, how does the {finding} of opacity in the {side} lung compare "
    "with the prior study?",
    "Look at the {side} lung on both radiographs. How has the {finding} of its opacity changed "
    "over time?",
)
CHANGES = DECREASED, UNCHANGED, INCREASED = ("Decreased", "Unchanged", "Increased")
# In the order of each reader's four columns.
TARGETS = (("right", "extent"), ("right", "density"), ("left", "extent"), ("left", "density"))
LEAST_INTERVAL = timedelta(hours=12)
LEAST_CHANGE = 3  # Points, summed over the two readers.


@dataclass(frozen=True)
class Film:
    number: int
    patient: str
    taken: datetime
    scores: dict[tuple[str, str], tuple[int, int]]  # Target -> each reader's score, 0 to 4.
    notes: str


def read_films(files: SourceFiles) -> dict[int, Film]:
    """The fully scored films, by number."""
    text = files.read(SCORES).decode("utf-8-sig", errors="replace")
    # Copies differ in their line ends, so the digest is of the cells.
    rows = [
        [" ".join(cell.split()) for cell in row]
        for row in csv.reader(io.StringIO(text, None))
        if row
    ]
    if digest_rows(rows) != SCORES_DIGEST:
        raise SourceError(f"{SCORES!r} in {files.folder} is altered or truncated")
    return {
        number: Film(
            number=number,
            patient=row[0],
            taken=datetime.strptime(row[1][:15], "%Y%m%d_%H%M%S"),
            scores={each: (int(row[2 + i]), int(row[9 + i])) for i, each in enumerate(TARGETS)},
            notes=f"{row[8]} {row[15]}",
        )
        for number, row in enumerate(rows[2:])
        if all(row[2:6] + row[9:13])
    }


def change(prior: Film, current: Film, target: tuple[str, str]) -> str | None:
    """The change that both readers' scores support, if there is one."""
    if prior.patient != current.patient or current.taken - prior.taken < LEAST_INTERVAL:
        return None
    first, second = (
        b - a for a, b in zip(prior.scores[target], current.scores[target], strict=True)
    )
    if first == second == 0:
        return UNCHANGED
    if first * second > 0 and abs(first + second) >= LEAST_CHANGE:
        return INCREASED if first > 0 else DECREASED
    return None


def items() -> list[Item]:
    with open_source(UPSTREAM) as files:
        films = read_films(files)
        image = cache(lambda number, digest: files.image(f"{number}.jpg", digest))
        return [
            _item(
                entry,
                films,
                tuple(image(entry[each], entry[f"{each}_digest"]) for each in ("prior", "current")),
            )
            for entry in read_stored("ralo-items.csv")
        ]


def _item(entry: dict[str, str], films: dict[int, Film], images: tuple[ImageFile, ...]) -> Item:
    prior, current = films[int(entry["prior"])], films[int(entry["current"])]
    target = side, finding = entry["side"], entry["finding"]
    order = tuple(map(int, entry["option_order"].split()))
    shown: list[str | None] = [CHANGES[position] for position in order]
    return Item(
        id=entry["id"],
        scenario="siu",
        split=entry["split"],
        images=images,
        text=Text(WORDINGS[int(entry["wording"])].format(side=side, finding=finding), CHANGES),
        option_order=order,
        answer=LETTERS[shown.index(change(prior, current, target))],
        group=f"ralo-{prior.patient}",
        anatomy=Label(f"{side} lung", "metadata"),
        factor=Label(f"opacity {finding}", "metadata"),
        source="RALO",
        license="CC-BY-SA-4.0",
        english="model-written",
        clues={
            "the prior film's scores": (finding, prior.scores[target]),
            "the current film's scores": (finding, current.scores[target]),
            "the text": (entry["wording"], target, order),
        },
    )
