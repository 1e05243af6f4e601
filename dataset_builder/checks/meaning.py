"""Finds texts that mean another item's or option's English more than their own."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dataset_builder.checks.findings import QUESTION, Finding, Pair

Vector = NDArray[np.float32]
Embed = Callable[[Sequence[str]], Vector]  # Texts -> unit vectors.

# The largest margin in WorldMedQA-V's own Spanish and Japanese, and the 99th percentile of its
# options' margins. See docs/checks.md.
THRESHOLD = 0.32
EXCHANGE_THRESHOLD = 0.09


class Margin(NamedTuple):
    """How much closer a text is to its nearest rival than to its own source."""

    pair: Pair
    rival: str
    in_english: float
    in_others: float  # The mean over the other translations of the two.


def margins(pairs: Sequence[Pair], embed: Embed) -> Iterator[Margin]:
    """A question's rivals are all other questions; an option's, the other options of its item."""
    texts = list(dict.fromkeys(text for pair in pairs for text in (pair.english, pair.text)))
    vector = dict(zip(texts, embed(texts), strict=True))
    contests: dict[str | None, list[Pair]] = defaultdict(list)
    for pair in pairs:
        contests[None if pair.part == QUESTION else pair.id].append(pair)
    for members in contests.values():
        yield from _contest(members, vector)


def _contest(pairs: list[Pair], vector: dict[str, Vector]) -> Iterator[Margin]:
    versions: dict[str, dict[str, Vector]] = defaultdict(dict)
    for pair in pairs:
        versions[pair.english][pair.language] = vector[pair.text]
    names = list(versions)
    position = {name: index for index, name in enumerate(names)}
    english = np.stack([vector[name] for name in names])
    for pair in pairs:
        text = vector[pair.text]
        gaps = english @ text - vector[pair.english] @ text
        gaps[position[pair.english]] = -1
        rival, gap = names[gaps.argmax()], float(gaps.max())
        own, theirs = versions[pair.english], versions[rival]
        others = sorted(own.keys() & theirs.keys() - {pair.language})
        elsewhere = [float((theirs[each] - own[each]) @ text) for each in others] or [gap]
        yield Margin(pair, rival, gap, sum(elsewhere) / len(elsewhere))


def _exchanges(found: dict[Margin, float]) -> dict[Margin, float]:
    """Options that are each other's nearest rival, with the smaller of their two margins."""
    by_text = {(*each.pair[:2], each.pair.english, each.rival): gap for each, gap in found.items()}
    return {
        each: min(gap, by_text[partner])
        for each, gap in found.items()
        if (partner := (*each.pair[:2], each.rival, each.pair.english)) in by_text
    }


def _suspects(found: dict[Margin, float]) -> set[Margin]:
    exchanged = {each for each, gap in _exchanges(found).items() if gap > EXCHANGE_THRESHOLD}
    return exchanged | {each for each, gap in found.items() if gap > THRESHOLD}


def check_meaning(pairs: Sequence[Pair], embed: Embed) -> Iterator[Finding]:
    """LaBSE does not know some rare English terms, so the other languages get a second opinion.

    They get none where most are suspect too: then they share a fault, or the English has it.
    """
    found = list(margins(pairs, embed))
    suspects = _suspects({each: each.in_english for each in found})
    confirmed = _suspects({each: each.in_others for each in found})
    languages = Counter((pair.id, pair.part) for pair in pairs)
    doubted = Counter((each.pair.id, each.pair.part) for each in suspects)
    for each in found:
        text = each.pair.id, each.pair.part
        if each in suspects and (each in confirmed or doubted[text] > languages[text] / 2):
            detail = f"is closer by {each.in_english:.2f} to {each.rival[:80]!r}"
            yield each.pair.finding("meaning", detail)
