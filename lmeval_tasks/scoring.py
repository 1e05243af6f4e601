"""Scores one reply. The harness, `medvqa-xl score` and the `evaluate` metric all come here."""

from collections.abc import Mapping
from typing import Any, Self

from lmeval_tasks.answers import read_answer

# Room for a model that explains before it answers. _base.yaml has the same.
MAX_GEN_TOKS = 1024
METRICS = ("acc", "unreadable", "cut_off")


class ReplyText(str):
    """A reply from a back end that knows whether the token limit ended it."""

    cut_off: bool

    def __new__(cls, text: str, cut_off: bool = False) -> Self:
        reply = super().__new__(cls, text)
        reply.cut_off = cut_off
        return reply


def score_reply(row: Mapping[str, Any], reply: str | None) -> dict[str, float]:
    """The stock API back ends give None where a model says nothing."""
    answer = read_answer(reply or "", row["options"], row["language"])
    scores = {"acc": float(answer == row["answer"]), "unreadable": float(answer is None)}
    return scores | ({"cut_off": float(reply.cut_off)} if isinstance(reply, ReplyText) else {})
