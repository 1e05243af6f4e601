"""`--model hf-steered`."""

import logging
import math
from dataclasses import asdict
from typing import Any

import torch
from lm_eval.api.instance import Instance
from torch import Tensor

from dataset_builder.errors import MedVqaError
from dataset_builder.files import cache_folder
from dataset_builder.parquet import digest_rows
from lmeval_tasks.back_end import BackEnd, log_images_as_digests
from steering.calibration import CalibrationHalf, calibrate
from steering.chat import render_chat
from steering.engine import Engine, Ranks
from steering.equations import Vectors
from steering.given_vectors import GivenVectors
from steering.hub_vectors import vectors_path
from steering.methods import METHODS, STATE_METHODS, Context
from steering.model import VisionModel
from steering.requests import read_request
from steering.vector_files import Calibrated, Cell, vectors_digest

logger = logging.getLogger(__name__)

DEFAULT_STRENGTH = 0.1


class SteeredModel(BackEnd):
    def __init__(
        self,
        pretrained: str | None = None,
        method: str | None = "xlrepe",
        layer: int | None = None,
        strength: float = DEFAULT_STRENGTH,
        vectors: str | None = None,
        batch_tokens: int | None = None,
        batch_size: object = None,  # The harness always passes these. Batches go by tokens.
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
        if batch_tokens is not None and (type(batch_tokens) is not int or batch_tokens < 1):
            raise MedVqaError(f"batch_tokens={batch_tokens} is not a whole number above 0.")

        self.given = None
        if vectors is not None and self.method == "ridge":
            raise MedVqaError("A vectors file holds no ridge map. Leave out vectors=.")
        if vectors is not None and self.method in STATE_METHODS:
            self.given = GivenVectors(vectors_path(str(vectors)), layer)
            layer = self.given.layer
        device = Ranks().device(model_settings.pop("device", None))
        self.model = VisionModel(str(pretrained), layer=layer, device=device, **model_settings)
        if self.given:
            self.given.check_model(self.model)
        self.engine = Engine(self.model, batch_tokens)
        if reason := self.engine.why_not_shared:
            logger.warning("%s takes the plain, slow path, since %s.", pretrained, reason)
        self._device = self.model.network.device
        self._rank, self._world_size = self.engine.ranks.own, self.engine.ranks.count
        self.used_vectors: dict[Cell, Calibrated] = {}

    def generate_until(self, requests: list[Instance]) -> list[str]:
        own = [read_request(self.model, request) for request in requests]
        # The harness deals rows out one by one. Pooled and dealt by image, each is read once.
        shares = self.engine.ranks.gather(own)
        everyone = [request for share in shares for request in share]
        self.used_vectors = {}
        context = Context(
            self.engine,
            self.model.layer,
            self.strength,
            self._vectors,
            self._half,
            self.reply_cache,
        )
        jobs = METHODS[self.method](context, [request.question for request in everyone])
        limits = [request.settings.max_tokens for request in everyone]
        replies = self.engine.reply(jobs, limits, "Answering", self.reply_cache)
        own_replies = replies[sum(map(len, shares[: self.rank])) :][: len(own)]
        log_images_as_digests(requests)
        return [
            request.settings.cut_at_stops(reply)
            for request, reply in zip(own, own_replies, strict=True)
        ]

    def _vectors(self, cells: list[Cell]) -> dict[Cell, Vectors]:
        if self.given:
            self.used_vectors = self.given.select(self.model, cells)
        else:
            self.used_vectors = calibrate(self.engine, cells)
        return {cell: vectors for cell, (vectors, _) in self.used_vectors.items()}

    def _half(self, cells: list[Cell]) -> CalibrationHalf:
        name = f"{digest_rows(self.model.identity())}-{self.model.layer}-{self.rank}.jsonl"
        keep_in = cache_folder("states") / name
        return CalibrationHalf(self.engine, cells, (self.model.layer,), keep_in=keep_in)

    def _steering_record(self) -> dict[str, Any]:
        if self.method not in STATE_METHODS:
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
            "sharing": "none" if self.engine.why_not_shared else "packed",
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

    def all_gather(self, tensor: Tensor) -> Tensor:
        return torch.stack(self.engine.ranks.gather(tensor.cpu()))

    def gather_object(self, obj: object, dst: int = 0) -> list[object]:
        return self.engine.ranks.gather(obj)

    def barrier(self) -> None:
        self.engine.ranks.gather(None)
