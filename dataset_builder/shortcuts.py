"""Measures how well items can be answered from only part of what they show."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence

from dataset_builder.items import LETTERS, Item


def best_guesses(items: Sequence[Item]) -> dict[str, float]:
    """For each clue, the accuracy of the commonest answer among the items that share its value.

    The guesser has seen these very answers, so no rule that reads only the clue can do better.
    """
    accuracy = {}
    for clue in items[0].clues:
        answers: dict[Hashable, Counter[int]] = defaultdict(Counter)
        for item in items:
            answers[item.clues[clue]][item.option_order[LETTERS.index(item.answer)]] += 1
        accuracy[clue] = sum(max(counts.values()) for counts in answers.values()) / len(items)
    return accuracy
