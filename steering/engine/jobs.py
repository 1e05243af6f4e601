"""What the engine is asked, and what it answers."""

from base64 import b64decode, b64encode
from typing import Any, NamedTuple

import torch
from torch import Tensor

from lmeval_tasks.scoring import ReplyText
from steering.chat import Prompt
from steering.engine.hooks import Edit

NO_STATES = torch.empty(0)


class Job(NamedTuple):
    """A prompt gets one reply for each edit. `None` is the unsteered model."""

    prompt: Prompt
    edits: tuple[Edit | None, ...] = ()


class Wanted(NamedTuple):
    max_tokens: int = 0
    state_layers: tuple[int, ...] = ()


class Outcome(NamedTuple):
    replies: list[ReplyText]
    # The unsteered output of each of `state_layers` at the last prompt token, in float32.
    states: Tensor

    def to_json(self) -> list[Any]:
        replies = [[reply, reply.cut_off] for reply in self.replies]
        return [replies, [b64encode(row.tobytes()).decode() for row in self.states.numpy()]]

    @staticmethod
    def from_json(saved: list[Any]) -> "Outcome":
        replies, encoded = [ReplyText(*each) for each in saved[0]], saved[1]
        rows = [torch.frombuffer(bytearray(b64decode(row)), dtype=torch.float32) for row in encoded]
        return Outcome(replies, torch.stack(rows) if rows else NO_STATES)
