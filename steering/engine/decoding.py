"""Writes many replies side by side, greedily. A finished reply makes room for a waiting one."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice, takewhile

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from transformers import RepetitionPenaltyLogitsProcessor

from steering.engine.attention import Memory
from steering.engine.forward import Pass
from steering.engine.hardware import hardware_of
from steering.engine.hooks import Edit, editing
from steering.engine.pieces import Piece
from steering.engine.prefill import Ready
from steering.engine.twins import sharing_twins
from steering.model import VisionModel

# Room is planned for replies of this length, until a longer one is seen.
USUAL_REPLY = 32


@dataclass
class Reply:
    prompt: Ready
    edit: Edit | None
    tokens: list[int] = field(default_factory=list)
    fed: Piece | None = None

    def advance(self, memory: Memory) -> Piece:
        if self.fed is None:
            self.fed = self.prompt.last_piece(memory)
        else:
            self.fed = self.fed.follow(self.tokens[-1:], memory.take(1))
        return self.fed

    def release(self, memory: Memory) -> None:
        if self.fed is not None:
            memory.free += self.fed.slots[len(self.prompt.tokens) - 1 :].tolist()
        self.fed = None


def decode(
    model: VisionModel, memory: Memory, replies: Sequence[Reply], max_tokens: int, state_tokens: int
) -> None:
    """Fills in each reply's tokens. `state_tokens` is the room that a recurrent state takes."""
    room, planned = len(memory.free), min(max_tokens, USUAL_REPLY)
    waiting = deque(replies)
    active: list[Reply] = []
    while waiting or active:
        width = max(1, min(room // (planned + state_tokens), hardware_of(model).replies))
        while waiting and len(active) + (count := _next_together(waiting, width)) <= width:
            active += [waiting.popleft() for _ in range(count)]
        while len(active) > len(memory.free):  # Longer than planned: the newest start again later.
            waiting.appendleft(active.pop())
            waiting[0].release(memory)
            waiting[0].tokens = []

        starting = {row: reply.edit for row, reply in enumerate(active) if reply.fed is None}
        histories = [(id(reply.prompt), *reply.tokens) for reply in active]
        last_alike = [reply.edit.layer if reply.edit else len(model.layers) for reply in active]
        with editing(model.layers, starting), sharing_twins(model.layers, histories, last_alike):
            logits = Pass(model, memory, [reply.advance(memory) for reply in active]).run()
        for reply, token in zip(active, _choose(model, logits, active), strict=True):
            reply.tokens.append(token)
            planned = max(planned, len(reply.tokens))
            if token in model.end_tokens or len(reply.tokens) == max_tokens:
                reply.release(memory)
        active = [reply for reply in active if reply.fed is not None]


def _next_together(waiting: deque[Reply], most: int) -> int:
    """A prompt's replies start at the same step, or they could not be twins."""
    same_prompt = takewhile(lambda reply: reply.prompt is waiting[0].prompt, islice(waiting, most))
    return len(list(same_prompt))


def _choose(model: VisionModel, logits: Tensor, replies: list[Reply]) -> list[int]:
    penalty = model.network.generation_config.repetition_penalty
    if penalty not in (None, 1):
        seen = [torch.tensor(reply.prompt.tokens + reply.tokens) for reply in replies]
        # Every prompt starts with the same token, and a token is penalised only once.
        padded = pad_sequence(seen, batch_first=True, padding_value=replies[0].prompt.tokens[0])
        logits = RepetitionPenaltyLogitsProcessor(penalty)(padded.to(logits.device), logits.float())
    best, tokens = logits.max(-1)
    model.check_finite(best)
    return tokens.tolist()
