"""Keeps restricted rows from remote models, and keys from the harness's log."""

import functools
import inspect
import logging
import re
from collections.abc import Callable
from types import ModuleType
from typing import Any

from dataset_builder.scenarios import RESTRICTED, restricted_error

# Back ends that run the weights in this process. Any other may send its requests anywhere.
LOCAL_MODULES = {
    "steering.harness",
    "lm_eval.models.huggingface",
    "lm_eval.models.sglang_causallms",
    "lm_eval.models.vllm_causallms",
}
ALLOW = "allow_restricted"
SECRET = re.compile(r"(api_key(?:_env)?'?[:=] ?'?|://[^/@\s]*:(?=[^/@\s]*@)|[?&]key=)[^,'@\s}]+")


def guard(evaluator: ModuleType) -> None:
    evaluator.evaluate = _refusing_restricted(evaluator.evaluate)  # type: ignore[attr-defined]
    evaluator.eval_logger.addFilter(_without_keys)


def _refusing_restricted(evaluate: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(evaluate)
    def checked(*args: Any, **kwargs: Any) -> Any:
        given = inspect.signature(evaluate).bind(*args, **kwargs).arguments
        model = getattr(given["lm"], "lm", given["lm"])  # Inside --use_cache's wrapper.
        local = any(kind.__module__ in LOCAL_MODULES for kind in type(model).__mro__)
        for task in _tasks_in(given["task_dict"]):
            config = getattr(task, "config", None)
            if (getattr(config, "dataset_kwargs", None) or {}).get("scenario") in RESTRICTED:
                allowed = getattr(model, "allow_restricted", False)
                if not (local or allowed is True or task.config.metadata.get(ALLOW) is True):
                    raise restricted_error(
                        task.config.task,
                        type(model).__name__,
                        "--model hf-steered",
                        f"{ALLOW}=True in --model_args",
                    )
        return evaluate(*args, **kwargs)

    return checked


def _tasks_in(tree: Any) -> list[Any]:
    if not isinstance(tree, dict):
        return [tree]
    return [task for branch in tree.values() for task in _tasks_in(branch)]


def _without_keys(record: logging.LogRecord) -> bool:
    """The harness logs --model_args before a back end can refuse a key in them."""
    if "-vision model" in (message := record.getMessage()):
        record.msg, record.args = SECRET.sub(r"\1***", message), ()
    return True
