"""The processes that `accelerate launch` or `torchrun` started for one run."""

import atexit
import os
from datetime import timedelta
from typing import Any, TypeVar

from torch import distributed

T = TypeVar("T")
# A process that has resumed waits for the others' whole share.
PATIENCE = timedelta(days=7)


class Ranks:
    def __init__(self) -> None:
        self.count = int(os.environ.get("WORLD_SIZE", 1))
        if self.count > 1 and not distributed.is_initialized():
            # Only small objects are exchanged, so the CPU's back end serves GPUs too.
            distributed.init_process_group("gloo", timeout=PATIENCE)
            atexit.register(distributed.destroy_process_group)
        self.own = distributed.get_rank() if self.count > 1 else 0

    def gather(self, value: T) -> list[T]:
        """Every process's value, in rank order. Every process must call it."""
        if self.count == 1:
            return [value]
        values: list[Any] = [None] * self.count
        distributed.all_gather_object(values, value)
        return values

    def device(self, asked: str | None) -> str | None:
        """Each process takes a GPU of its own, though lm_eval asks all of them for cuda:0."""
        if self.count > 1 and (asked or "cuda").startswith("cuda"):
            return f"cuda:{os.environ.get('LOCAL_RANK', 0)}"
        return asked
