"""Times one back end on the current dataset, through the harness's `simple_evaluate`."""

from typing import Any, NamedTuple

from floor import now
from lm_eval import simple_evaluate
from lm_eval.api.instance import Instance
from lm_eval.tasks import TaskManager
from samples import TOKENS

from steering.harness import SteeredModel


class Timed(NamedTuple):
    seconds: float
    requests: list[Instance]
    replies: list[str]


def timed(model: Any, tasks: list[str]) -> Timed:
    """Only hf-steered pays for logging its samples."""
    manager = TaskManager(include_defaults=False)
    seen: list[Instance] = []

    def remember(requests: list[Instance]) -> list[str]:
        seen.extend(requests)
        return type(model).generate_until(model, requests)

    model.generate_until = remember
    logs = isinstance(model, SteeredModel)
    options = {"apply_chat_template": True, "bootstrap_iters": 0, "log_samples": logs}
    options["gen_kwargs"] = {"max_gen_toks": TOKENS}
    start = now()
    simple_evaluate(model, tasks=tasks, task_manager=manager, **options)
    seconds = now() - start
    del model.generate_until
    return Timed(seconds, seen, [request.resps[0] for request in seen])


def set_best_batch_size(stock: Any, requests: list[Instance], sizes: list[int]) -> None:
    """Tries each size on requests of middling, similar length, which is how the harness batches."""
    by_length = sorted(requests, key=lambda request: len(request.args[0].encode()))
    middle = by_length[max(0, len(by_length) - max(sizes)) // 2 :][: max(sizes)]
    seconds = dict.fromkeys(sizes, 0.0)
    for size in sizes if len(sizes) > 1 else []:
        stock.batch_size_per_gpu = size
        start = now()
        stock.generate_until(middle)
        seconds[size] = now() - start
    stock.batch_size_per_gpu = min(seconds, key=seconds.__getitem__)
