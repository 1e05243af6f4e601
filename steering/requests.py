"""A harness request, as hf-steered reads it."""

from typing import NamedTuple

from lm_eval.api.instance import Instance
from lm_eval.models.utils import normalize_gen_kwargs

from dataset_builder.errors import MedVqaError
from dataset_builder.items import Row
from steering.chat import make_prompt
from steering.methods import Question
from steering.model import VisionModel


class Request(NamedTuple):
    question: Question
    max_tokens: int
    stops: tuple[str, ...]

    def cut_at_stops(self, reply: str) -> str:
        for stop in self.stops:
            reply = reply.partition(stop)[0]
        return reply


def read_request(model: VisionModel, request: Instance) -> Request:
    row, (text, gen_kwargs, *_) = request.doc, request.args
    if not row.keys() >= Row.__annotations__.keys():
        raise foreign_task(request)
    settings = dict(normalize_gen_kwargs(gen_kwargs))
    max_tokens, stops = settings.pop("max_gen_toks"), settings.pop("until")
    greedy = not settings.pop("do_sample", False) and not gen_kwargs.get("temperature")
    if not greedy or settings.keys() - {"temperature"} or max_tokens < 1:
        raise MedVqaError(
            f"hf-steered decodes greedily and cannot use {gen_kwargs}. In --gen_kwargs, give only "
            "max_gen_toks (1 or more) and until."
        )
    return Request(
        Question(row, make_prompt(model, text, row)), max_tokens, tuple(filter(None, stops))
    )


def foreign_task(request: Instance) -> MedVqaError:
    return MedVqaError(
        f"hf-steered has no vectors for the task {request.task_name}: it runs medvqa_xl tasks "
        "only. Use --model hf-multimodal or hf for others."
    )
