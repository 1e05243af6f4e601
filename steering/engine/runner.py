"""Orders jobs by image, shares them among processes, and keeps what is finished."""

from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

import torch
from tqdm import tqdm

from dataset_builder.errors import MedVqaError
from dataset_builder.files import cache_folder
from dataset_builder.items import short_digest
from dataset_builder.parquet import digest_rows
from dataset_builder.store import Store
from lmeval_tasks.scoring import ReplyText
from steering.cpu import use_onednn
from steering.engine.batches import Batcher
from steering.engine.families import why_not_shared
from steering.engine.hardware import default_batch_tokens, is_out_of_memory
from steering.engine.jobs import Job, Outcome, Wanted
from steering.engine.plain import run_plainly
from steering.engine.ranks import Ranks
from steering.model import VisionModel

Jobs = dict[str, Job]


class Engine:
    def __init__(self, model: VisionModel, batch_tokens: int | None = None) -> None:
        self.model = model
        self.ranks = Ranks()
        self.why_not_shared = why_not_shared(model)
        self.batch_tokens = batch_tokens
        if not self.why_not_shared:  # An untested family may read a layer's weights directly.
            use_onednn(model.network)

    @torch.inference_mode()
    def run(
        self, jobs: Sequence[Job], wanted: Wanted, title: str, keep_in: Path | None = None
    ) -> list[Outcome]:
        """Every process must call this with the same jobs, and gets all the outcomes.

        Outcomes are kept on disk until the call returns, or for good in `keep_in`.
        """
        keys = self._keys(jobs, wanted)
        distinct = dict(zip(keys, jobs, strict=True))
        checkpoint = f"{digest_rows(sorted(distinct))}-{self.ranks.own}.jsonl"
        store = Store(keep_in or cache_folder("checkpoints") / checkpoint)
        done = self._from_all_ranks(store.read(distinct))

        share = [
            {key: job for key, job in group.items() if key not in done}
            for number, related in enumerate(self._by_image(distinct))
            if number % self.ranks.count == self.ranks.own
            for group in related
        ]
        # The first process shows its own share, as the harness's back ends do.
        left = sum(map(len, share))
        before = len(done) // self.ranks.count
        new: dict[str, list[object]] = {}
        with tqdm(
            desc=title,
            total=before + left,
            initial=before,
            unit="prompt",
            disable=self.ranks.own > 0,
        ) as progress:
            for outcomes in self._outcomes(list(filter(None, share)), wanted):
                saved = {key: outcome.to_json() for key, outcome in outcomes.items()}
                store.add(saved)
                new |= saved
                progress.update(len(saved))
        done |= self._from_all_ranks(new)
        if keep_in is None:
            store.path.unlink(missing_ok=True)
        return [Outcome.from_json(done[key]) for key in keys]

    def reply(
        self, jobs: Sequence[Job], limits: Sequence[int], title: str, keep_in: Path | None = None
    ) -> list[ReplyText]:
        """For jobs that have one edit each, and their own limits on a reply's tokens."""
        replies = [ReplyText("")] * len(jobs)
        for limit in sorted(set(limits)):
            chosen = [index for index, each in enumerate(limits) if each == limit]
            outcomes = self.run([jobs[index] for index in chosen], Wanted(limit), title, keep_in)
            for index, outcome in zip(chosen, outcomes, strict=True):
                (replies[index],) = outcome.replies
        return replies

    def _keys(self, jobs: Sequence[Job], wanted: Wanted) -> list[str]:
        identity, image_digest = self.model.identity(), cache(short_digest)
        return [
            digest_rows(
                [identity, wanted, prompt.text, list(map(image_digest, prompt.images))]
                + [edit and (edit.layer, edit.name) for edit in edits]
            )
            for prompt, edits in jobs
        ]

    def _by_image(self, jobs: Jobs) -> list[list[Jobs]]:
        """Groups that share their start, listed together where they share any image."""
        groups: dict[tuple[str, tuple[bytes, ...]], Jobs] = {}
        marker = str(getattr(self.model.processor, "image_token", None))
        for key, job in jobs.items():
            text, images = job.prompt
            groups.setdefault((text.rpartition(marker)[0], images), {})[key] = job
        related: dict[int, list[Jobs]] = {}
        first_with: dict[bytes, int] = {}
        for number, ((_, images), group) in enumerate(groups.items()):
            first = min((first_with.get(image, number) for image in images), default=number)
            first_with |= dict.fromkeys(images, first)
            related.setdefault(first, []).append(group)
        return list(related.values())

    def _outcomes(self, groups: list[Jobs], wanted: Wanted) -> Iterator[dict[str, Outcome]]:
        try:
            if self.why_not_shared:
                yield from run_plainly(self.model, groups, wanted)
            else:
                budget = self.batch_tokens or default_batch_tokens(self.model)
                yield from Batcher(self.model, budget, wanted).run(groups)
        except (RuntimeError, MemoryError) as error:
            if not is_out_of_memory(error):
                raise
            raise MedVqaError(
                f"{self.model.name} runs out of memory on a single prompt. Use smaller images "
                "(do_image_splitting=False or max_pixels=), dtype=bfloat16 or parallelize=True."
            ) from error

    def _from_all_ranks(self, own: dict[str, list[object]]) -> dict[str, list[object]]:
        return {key: value for each in self.ranks.gather(own) for key, value in each.items()}
