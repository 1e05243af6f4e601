"""Fills batches up to a token budget, and backs off when memory runs out."""

import gc
import logging
from bisect import bisect
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import torch

from steering.engine.attention import Memory
from steering.engine.decoding import Reply, decode
from steering.engine.forward import Pass
from steering.engine.hardware import is_out_of_memory, token_bytes
from steering.engine.hooks import record
from steering.engine.images import Image, ImageReader, tokenize
from steering.engine.jobs import NO_STATES, Job, Outcome, Wanted
from steering.engine.prefill import Group, Ready, prefill, shared_lengths
from steering.engine.recurrent import state_bytes
from steering.model import VisionModel

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Part:
    """Some or all of the jobs on one image, with the tokens of memory that they need."""

    jobs: dict[str, Job]
    group: Group
    prompt_tokens: int
    replies: int


class Batcher:
    def __init__(self, model: VisionModel, batch_tokens: int, wanted: Wanted) -> None:
        self.model, self.batch_tokens, self.wanted = model, batch_tokens, wanted
        self.state_tokens = -(-state_bytes(model) // token_bytes(model))

    def run(self, groups: Sequence[dict[str, Job]]) -> Iterator[dict[str, Outcome]]:
        """Each batch's outcomes. The jobs of a group must be the same up to their last image."""
        coming = self._read(groups)
        queue: deque[_Part] = deque()
        while batch := self._next_batch(queue, coming):
            try:
                yield self._answer(batch)
                continue
            except (RuntimeError, MemoryError) as error:
                alone = len(batch) == len(batch[0].jobs) == 1
                smallest = alone and self.batch_tokens < batch[0].prompt_tokens
                if smallest or not is_out_of_memory(error):
                    raise
            gc.collect()  # Only out here has the error let go of the batch's tensors.
            torch.cuda.empty_cache()
            self.batch_tokens = min(self.batch_tokens, self._size(batch)) // 2
            logger.warning("Out of memory. Going on with batch_tokens=%d.", self.batch_tokens)
            queue.extendleft(reversed(batch))

    def _read(self, groups: Sequence[dict[str, Job]]) -> Iterator[_Part]:
        images_of = [next(iter(jobs.values())).prompt.images for jobs in groups]
        reader = ImageReader(self.model, (data for images in images_of for data in images))
        for jobs, files in zip(groups, images_of, strict=True):
            images = [reader.read(data) for data in files]
            texts = [job.prompt.text for job in jobs.values()]
            tokens = tokenize(self.model, texts, [image.placeholder for image in images])
            self.model.check_length(max(map(len, tokens)), self.wanted.max_tokens)
            yield self._part(sorted(zip(tokens, jobs.items(), strict=True)), images)

    def _part(self, entries: list[tuple[list[int], tuple[str, Job]]], images: list[Image]) -> _Part:
        prompts, jobs = [tokens for tokens, _ in entries], dict(job for _, job in entries)
        tokens = sum(map(len, prompts)) - sum(shared_lengths(self.model, prompts)[1:])
        states = (1 + len(prompts)) * self.state_tokens
        replies = sum(len(job.edits) for job in jobs.values())
        return _Part(jobs, Group(prompts, images), tokens + states, replies)

    def _next_batch(self, queue: deque[_Part], coming: Iterator[_Part]) -> list[_Part]:
        batch: list[_Part] = []
        while part := queue.popleft() if queue else next(coming, None):
            if self._size([*batch, part]) <= self.batch_tokens:
                batch.append(part)
            elif batch:
                queue.appendleft(part)
                break
            else:
                first, *rest = self._split(part)
                queue.extendleft(rest)
                return [first]
        return batch

    def _split(self, part: _Part) -> list[_Part]:
        """As many jobs as fit, or one, and any rest, which a resumed run splits the same way."""
        entries = list(zip(part.group.prompts, part.jobs.items(), strict=True))

        def size_of_first(count: int) -> int:
            return self._size([self._part(entries[:count], part.group.images)])

        count = 1 + bisect(range(2, len(entries)), self.batch_tokens, key=size_of_first)
        halves = entries[:count], entries[count:]
        return [self._part(half, part.group.images) for half in halves if half]

    def _size(self, batch: list[_Part]) -> int:
        """Replies take turns in at most half of the budget, but one must always fit."""
        one = self.wanted.max_tokens + 2 * self.state_tokens
        replies = min(one * sum(part.replies for part in batch), max(self.batch_tokens // 2, one))
        return sum(part.prompt_tokens for part in batch) + replies

    def _answer(self, batch: list[_Part]) -> dict[str, Outcome]:
        model, (max_tokens, state_layers) = self.model, self.wanted
        jobs = {key: job for part in batch for key, job in part.jobs.items()}
        memory = Memory(self._size(batch) - (len(batch) + len(jobs)) * self.state_tokens)
        last_layer = len(model.layers) - 1 if max_tokens else max(state_layers)
        prompts = prefill(model, memory, [part.group for part in batch], last_layer)
        states = self._states(memory, prompts) if state_layers else [NO_STATES] * len(prompts)
        replies = [
            [Reply(prompt, edit) for edit in job.edits]
            for prompt, job in zip(prompts, jobs.values(), strict=True)
        ]
        # A reply holds its old state while its new one is made.
        decode(
            model,
            memory,
            [each for some in replies for each in some],
            max_tokens,
            2 * self.state_tokens,
        )
        return {
            key: Outcome([model.text_of(reply.tokens) for reply in some], state)
            for key, some, state in zip(jobs, replies, states, strict=True)
        }

    def _states(self, memory: Memory, prompts: list[Ready]) -> list[torch.Tensor]:
        layers = [self.model.layers[index] for index in self.wanted.state_layers]
        forward = Pass(self.model, memory, [prompt.last_piece(memory) for prompt in prompts]).run
        states = torch.stack(record(layers, forward, slice(None)), 1)
        self.model.check_finite(states)
        return list(states)
