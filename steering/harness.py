"""`--model hf-steered`."""

import logging
import math
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

from lm_eval.api.instance import Instance
from lm_eval.api.model import LM
from lm_eval.models.utils import normalize_gen_kwargs

from dataset_builder.errors import MedVqaError
from dataset_builder.items import Row, short_digest
from dataset_builder.languages import ENGLISH
from steering import engine
from steering.calibration import calibrate
from steering.chat import make_prompt, render_chat
from steering.equations import steer
from steering.given_vectors import GivenVectors
from steering.hooks import Edit
from steering.model import VisionModel
from steering.vector_files import Calibrated, Cell, vectors_digest

logger = logging.getLogger(__name__)

METHODS = ("xlrepe", "none")
DEFAULT_STRENGTH = 0.1


class SteeredModel(LM):  # type: ignore[misc]
    MULTIMODAL = True

    def __init__(
        self,
        pretrained: str | None = None,
        method: str | None = "xlrepe",
        layer: int | None = None,
        strength: float = DEFAULT_STRENGTH,
        vectors: str | None = None,
        batch_size: object = None,  # The harness always passes these. Work is batched by image.
        max_batch_size: object = None,
        **model_settings: Any,
    ) -> None:
        super().__init__()
        # The harness turns the text "none" into None.
        self.method = "none" if method is None else method
        self.strength = strength
        if not pretrained:
            raise MedVqaError("Name a model: --model_args pretrained=ID_OR_FOLDER.")
        if self.method not in METHODS:
            raise MedVqaError(f"Unknown method {method!r}. Choose from: {', '.join(METHODS)}.")
        if type(strength) not in (int, float) or not math.isfinite(strength):
            raise MedVqaError(f"strength={strength} is not a number. The paper's is 0.1.")

        self.given = None
        if vectors is not None and self.method != "none":
            self.given = GivenVectors(Path(str(vectors)).expanduser(), layer)
            layer = self.given.layer
        self.model = VisionModel(str(pretrained), layer=layer, **model_settings)
        if self.given:
            self.given.check_model(self.model)
        if engine.sharing(self.model) == "none":
            logger.warning("%s is of an untested family: each prompt runs alone.", pretrained)
        self._device = self.model.network.device
        self.used_vectors: dict[Cell, Calibrated] = {}

    def generate_until(self, requests: list[Instance]) -> list[str]:
        cells = [_cell(request) for request in requests]
        limits = [_limits(request.args[1]) for request in requests]
        prompts = [make_prompt(self.model, each.args[0], each.doc) for each in requests]
        edits = self._edits(cells)

        replies = [""] * len(requests)
        for max_tokens in {max_tokens for max_tokens, _ in limits}:
            chosen = [i for i, limit in enumerate(limits) if limit[0] == max_tokens]
            generated = engine.generate(
                self.model,
                [prompts[i] for i in chosen],
                [edits.get(cells[i]) for i in chosen],
                max_tokens,
                edits_name=(self._steering_record(), [cells[i] for i in chosen]),
            )
            for i, reply in zip(chosen, generated, strict=True):
                for stop in limits[i][1]:
                    reply = reply.partition(stop)[0]
                replies[i] = reply

        # To log an image object, the harness would decode it, keep it and encode it as PNG.
        for request, prompt in zip(requests, prompts, strict=True):
            request.args[2]["visual"] = [short_digest(image) for image in prompt.images]
        return replies

    def _edits(self, cells: list[Cell]) -> dict[Cell, Edit]:
        steered = sorted({cell for cell in cells if cell.language != ENGLISH})
        if self.method == "none":
            self.used_vectors = {}
        elif self.given:
            self.used_vectors = self.given.select(self.model, steered)
        else:
            self.used_vectors = calibrate(self.model, steered)
        return {
            cell: partial(steer, vectors=vectors, strength=self.strength)
            for cell, (vectors, _) in self.used_vectors.items()
        }

    def _steering_record(self) -> dict[str, Any]:
        if self.method == "none":
            return {"method": self.method}
        return {
            "method": self.method,
            "layer": self.model.layer,
            "strength": self.strength,
            "vectors_file": str(self.given.path) if self.given else None,
            "vectors": {
                str(cell): {"digest": vectors_digest(vectors), **asdict(origin)}
                for cell, (vectors, origin) in self.used_vectors.items()
            },
        }

    def get_model_info(self) -> dict[str, Any]:
        """The harness adds this to its results' `config`."""
        return {
            "model_sha": self.model.revision,
            "model_dtype": self.model.dtype,
            "model_device": str(self.device),
            "image_settings": self.model.image_settings,
            "sharing": engine.sharing(self.model),
            "steering": self._steering_record(),
        }

    def apply_chat_template(
        self, chat_history: list[dict[str, str]], add_generation_prompt: bool = True
    ) -> str:
        return render_chat(self.model, chat_history)

    def chat_template(self, chat_template: bool | str = False) -> str:
        return str(self.model.processor.chat_template)

    @property
    def tokenizer_name(self) -> str:
        return self.model.name.replace("/", "__")

    def set_cache_hook(self, cache_hook: object) -> NoReturn:
        raise MedVqaError(
            "Leave out --use_cache: that cache cannot tell steered from unsteered replies. "
            "An interrupted hf-steered run resumes by itself."
        )

    def loglikelihood(self, requests: list[Instance]) -> NoReturn:
        raise _foreign_task(requests[0])

    loglikelihood_rolling = loglikelihood


def _cell(request: Instance) -> Cell:
    if not request.doc.keys() >= Row.__annotations__.keys():
        raise _foreign_task(request)
    return Cell(request.doc["scenario"], request.doc["language"])


def _foreign_task(request: Instance) -> MedVqaError:
    return MedVqaError(
        f"hf-steered has no vectors for the task {request.task_name}: it runs medvqa_xl tasks "
        "only. Use --model hf-multimodal or hf for others."
    )


def _limits(gen_kwargs: dict[str, Any]) -> tuple[int, list[str]]:
    """The most tokens of a reply, and the texts that end it."""
    settings = dict(normalize_gen_kwargs(gen_kwargs))
    max_tokens, stops = settings.pop("max_gen_toks"), settings.pop("until")
    greedy = not settings.pop("do_sample", False) and not gen_kwargs.get("temperature")
    if not greedy or settings.keys() - {"temperature"} or max_tokens < 1:
        raise MedVqaError(
            f"hf-steered decodes greedily and cannot use {gen_kwargs}. In --gen_kwargs, give only "
            "max_gen_toks (1 or more) and until."
        )
    return max_tokens, [stop for stop in stops if stop]
