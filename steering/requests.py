"""A harness request, as hf-steered reads it."""

from typing import NamedTuple

from lm_eval.api.instance import Instance

from dataset_builder.errors import MedVqaError
from lmeval_tasks.settings import Settings, settings_of
from steering.chat import make_prompt
from steering.methods import Question
from steering.model import VisionModel


class Request(NamedTuple):
    question: Question
    settings: Settings


def read_request(model: VisionModel, request: Instance) -> Request:
    settings = settings_of(request)
    if settings.others:
        raise MedVqaError(
            f"hf-steered decodes greedily and cannot use {settings.others}. In --gen_kwargs, give "
            "only max_gen_toks and until."
        )
    return Request(
        Question(request.doc, make_prompt(model, request.args[0], request.doc)), settings
    )
