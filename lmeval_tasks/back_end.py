"""What our back ends have in common."""

from pathlib import Path
from typing import NoReturn

from lm_eval.api.instance import Instance
from lm_eval.api.model import LM, CachingLM

from dataset_builder.items import short_digest
from lmeval_tasks.settings import foreign_task


class BackEnd(LM):  # type: ignore[misc]
    MULTIMODAL = True
    reply_cache: Path | None = None  # From --use_cache.

    def loglikelihood(self, requests: list[Instance]) -> NoReturn:
        raise foreign_task(requests[0])

    loglikelihood_rolling = loglikelihood


def log_images_as_digests(requests: list[Instance]) -> None:
    """To log an image object, the harness would decode it, keep it and encode it as PNG."""
    for request in requests:
        request.args[2]["visual"] = [short_digest(each["bytes"]) for each in request.doc["images"]]


def _cache_own_replies(wrapper: type, lm: object = None, cache_db: str = "") -> object:
    """The harness's `--use_cache` wrapper knows nothing of models or steering, so we stand in."""
    if not isinstance(lm, BackEnd):
        return object.__new__(wrapper)
    lm.reply_cache = Path(cache_db).expanduser().with_suffix(".jsonl")
    return lm


CachingLM.__new__ = staticmethod(_cache_own_replies)
