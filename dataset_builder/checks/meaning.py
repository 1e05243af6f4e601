"""Finds texts that mean another item's or option's English more than their own."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from dataset_builder.checks.findings import QUESTION, Finding, Pair

Embed = Callable[[Sequence[str]], NDArray[np.float32]]  # Texts -> unit vectors.

# The largest margin among WorldMedQA-V's own Spanish and Japanese pairs. See docs/checks.md.
THRESHOLD = 0.2


def margins(pairs: Sequence[Pair], embed: Embed) -> Iterator[tuple[Pair, float, str]]:
    """How much closer each text is to its nearest rival than to its own English, and that rival.

    A question's rivals are all other questions; an option's, the other options of its item.
    """
    texts = list(dict.fromkeys(text for pair in pairs for text in (pair.english, pair.text)))
    vector = dict(zip(texts, embed(texts), strict=True))
    contests: dict[str | None, list[Pair]] = defaultdict(list)
    for pair in pairs:
        contests[None if pair.part == QUESTION else pair.id].append(pair)
    for members in contests.values():
        english = {text: i for i, text in enumerate(dict.fromkeys(p.english for p in members))}
        rivals, sources = list(english), np.stack([vector[text] for text in english])
        for pair in members:
            similarity = sources @ vector[pair.text]
            own = float(similarity[english[pair.english]])
            similarity[english[pair.english]] = -1
            yield pair, float(similarity.max()) - own, rivals[similarity.argmax()]


def check_meaning(pairs: Sequence[Pair], embed: Embed) -> Iterator[Finding]:
    for pair, margin, rival in margins(pairs, embed):
        if margin > THRESHOLD:
            yield pair.finding("meaning", f"is closer by {margin:.2f} to {rival[:80]!r}")
