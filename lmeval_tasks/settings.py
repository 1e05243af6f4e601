"""A request's `--gen_kwargs`, as our back ends read them."""

from typing import Any, NamedTuple

from lm_eval.api.instance import Instance
from lm_eval.models.utils import normalize_gen_kwargs

from dataset_builder.errors import MedVqaError
from dataset_builder.items import Row
from lmeval_tasks.scoring import ReplyText


class Settings(NamedTuple):
    max_tokens: int
    stops: tuple[str, ...]
    others: dict[str, Any]  # Empty for plain greedy decoding.

    def cut_at_stops(self, reply: ReplyText) -> ReplyText:
        for stop in self.stops:
            if stop in reply:
                reply = ReplyText(reply.partition(stop)[0])
        return reply


def settings_of(request: Instance) -> Settings:
    if not request.doc.keys() >= Row.__annotations__.keys():
        raise foreign_task(request)
    given = request.args[1]
    others = dict(normalize_gen_kwargs(given))
    max_tokens, stops = others.pop("max_gen_toks"), others.pop("until")
    if max_tokens < 1:
        raise MedVqaError(f"In --gen_kwargs, max_gen_toks must be 1 or more, not {max_tokens}.")
    # The harness would silently reset a temperature, since the tasks say do_sample: false.
    others["temperature"] = given.get("temperature")
    for name in ("do_sample", "temperature"):
        if not others.get(name):
            others.pop(name, None)
    return Settings(max_tokens, tuple(filter(None, stops)), others)


def foreign_task(request: Instance) -> MedVqaError:
    return MedVqaError(
        f"This back end runs medvqa_xl tasks only, not {request.task_name}. "
        "Use one of lm_eval's own for others, such as --model hf-multimodal or hf."
    )
