"""Writes ralo-items.csv: SIU's items, chosen so that neither film alone gives the answer away."""

import random
import re
from collections import Counter, defaultdict
from itertools import cycle, permutations, product
from typing import NamedTuple

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, milp
from scipy.sparse import dok_array

from dataset_builder.files import write_stored
from dataset_builder.items import SPLITS, short_digest
from dataset_builder.sources.ralo import (
    CHANGES,
    TARGETS,
    UPSTREAM,
    WORDINGS,
    Film,
    change,
    read_films,
)
from dataset_builder.upstream import open_source

ITEMS_PER_HALF = 268
BEST_SINGLE_FILM_GUESS = 0.56  # About the least that the scores allow.
# The readers' notes, typos included. Any such note rules out the whole film.
UNUSABLE_FILM = re.compile(
    r"scur|limit|includ|excld|pace|\bpp\b|nondiagnostic|improper|bad position|very rotated"
    r"|abdomen|pelvis|spine",
    re.IGNORECASE,
)
UNUSABLE_PATIENT = re.compile("wrong films|should not be in list")


class Candidate(NamedTuple):
    prior: Film
    current: Film
    target: tuple[str, str]
    change: str


def usable_films(films: list[Film]) -> dict[str, list[Film]]:
    repeats = Counter((film.patient, film.taken) for film in films)
    doubtful = {film.patient for film in films if UNUSABLE_PATIENT.search(film.notes)}
    by_patient = defaultdict(list)
    for film in films:
        is_single = repeats[film.patient, film.taken] == 1
        if is_single and film.patient not in doubtful and not UNUSABLE_FILM.search(film.notes):
            by_patient[film.patient].append(film)
    return by_patient


def candidates(films: list[Film], chance: random.Random) -> list[Candidate]:
    """One patient's candidates, keeping one of those with the same scores."""
    found = {}
    pairs = list(permutations(films, 2))
    for (prior, current), target in product(chance.sample(pairs, len(pairs)), TARGETS):
        if moved := change(prior, current, target):
            key = (target, prior.scores[target], current.scores[target])
            found[key] = Candidate(prior, current, target, moved)
    return list(found.values())


def choose(pool: list[Candidate], chance: random.Random) -> list[Candidate]:
    """One half's items, by an integer programme."""
    terms: dict[object, dict[int, int]] = defaultdict(dict)
    limits: dict[object, tuple[float, float]] = {}
    # Further variables count the commonest answer among the items with the same scores on a film.
    commonest: dict[object, int] = {}
    triples, spare = divmod(ITEMS_PER_HALF, len(CHANGES))
    for index, each in enumerate(pool):
        # One item a lung and finding makes at most four a patient.
        terms[each.prior.patient, each.target][index] = 1
        limits[each.prior.patient, each.target] = (0, 1)
        size = len(range(TARGETS.index(each.target), triples, len(TARGETS)))
        size += each.target == TARGETS[-1] and CHANGES.index(each.change) < spare
        terms[each.target, each.change][index] = 1
        limits[each.target, each.change] = (size, size)
        for role, film in (("prior", each.prior), ("current", each.current)):
            clue = (role, each.target[1], film.scores[each.target])
            count = commonest.setdefault(clue, len(pool) + len(commonest))
            terms[clue, each.change] |= {index: 1, count: -1}
            limits[clue, each.change] = (-np.inf, 0)
            terms[role][count] = 1
            limits[role] = (0, int(BEST_SINGLE_FILM_GUESS * ITEMS_PER_HALF))

    matrix = dok_array((len(terms), len(pool) + len(commonest)))
    for row, entries in enumerate(terms.values()):
        matrix[row, list(entries)] = list(entries.values())
    lower, upper = zip(*(limits[name] for name in terms), strict=True)
    result = milp(
        [1 + chance.random() for _ in pool] + [0] * len(commonest),
        constraints=LinearConstraint(matrix, lower, upper),
        integrality=1,
        bounds=Bounds(0, [1] * len(pool) + [ITEMS_PER_HALF] * len(commonest)),
        options={"mip_rel_gap": 0.1},
    )
    if not result.success:
        raise ValueError(f"No such choice of items: {result.message}")
    return [each for each, taken in zip(pool, result.x, strict=False) if taken > 0.5]


def word(chosen: list[Candidate], chance: random.Random) -> list[tuple[Candidate, int, str]]:
    """Gives each wording and option order to one item of each answer, so the text tells nothing."""
    orders = [" ".join(order) for order in permutations("012")]
    wordings, next_order = cycle(range(len(WORDINGS))), cycle(orders)
    worded = []
    for target in TARGETS:
        by_change = [
            [c for c in chosen if (c.target, c.change) == (target, one)] for one in CHANGES
        ]
        for members in by_change:
            chance.shuffle(members)
        while any(by_change):
            wording, order = next(wordings), next(next_order)
            worded += [(members.pop(), wording, order) for members in by_change if members]
    return worded


def main() -> None:
    chance = random.Random(0)
    with open_source(UPSTREAM) as files:
        patients = usable_films(list(read_films(files).values())).values()
        # Dealing patients out in order of their candidates gives both halves as rich a pool.
        pools = sorted((candidates(films, chance) for films in patients), key=len)
        rows = []
        for offset, split in enumerate(SPLITS):
            pool = [each for one_patient in pools[offset::2] for each in one_patient]
            for each, wording, order in word(choose(pool, chance), chance):
                row = {"split": split}
                for role, film in (("prior", each.prior), ("current", each.current)):
                    row[role] = str(film.number)
                    row[f"{role}_digest"] = short_digest(files.read(f"{film.number}.jpg"))
                side, finding = each.target
                rows.append(
                    row
                    | {
                        "side": side,
                        "finding": finding,
                        "wording": str(wording),
                        "option_order": order,
                    }
                )
    rows.sort(key=lambda row: (int(row["prior"]), int(row["current"]), row["side"], row["finding"]))
    write_stored("ralo-items.csv", [{"id": f"siu-{i:03}"} | row for i, row in enumerate(rows)])


if __name__ == "__main__":
    main()
