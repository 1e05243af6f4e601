"""Loads a vision-language model with its processor, and knows exactly which one it is."""

import hashlib
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
import transformers
from safetensors import SafetensorError
from transformers import (
    MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING,
    AutoConfig,
    AutoModelForImageTextToText,
    AutoProcessor,
    PreTrainedConfig,
)
from transformers.utils.hub import cached_file

from dataset_builder.errors import MedVqaError
from dataset_builder.parquet import digest_rows
from lmeval_tasks.scoring import ReplyText

DTYPES = ("auto", "float32", "bfloat16", "float16")
MODEL_FILES = {".safetensors", ".bin", ".json", ".jinja", ".model"}


class VisionModel:
    """Checks its settings before it loads any weights, which can take minutes."""

    def __init__(
        self,
        pretrained: str,
        *,
        revision: str = "main",
        layer: int | None = None,
        device: str | None = None,
        dtype: str | None = None,
        parallelize: bool = False,
        **image_settings: Any,
    ) -> None:
        self.name = pretrained
        self.image_settings = image_settings
        config = _load_config(pretrained, revision)
        self.revision = _exact_revision(pretrained, revision)
        self.text_config = config.get_text_config()
        self.layer = _choose_layer(layer, self.text_config.num_hidden_layers)
        self.processor = _load_processor(pretrained, revision, image_settings)

        device = _choose_device(device)
        # Half precision is slower than float32 on most CPUs.
        dtype = dtype or ("float32" if device == "cpu" else "auto")
        if dtype not in DTYPES:
            raise MedVqaError(f"Unknown dtype {dtype!r}. Choose from: {', '.join(DTYPES)}.")
        with _loading(pretrained):
            self.network: Any = AutoModelForImageTextToText.from_pretrained(
                pretrained,
                revision=revision,
                dtype=dtype,
                device_map="auto" if parallelize else device,
            ).eval()
        self.dtype = str(self.network.dtype).removeprefix("torch.")
        # Some checkpoints name the token that ends a turn only in their tokenizer.
        ends = self.network.generation_config.eos_token_id
        ends = [
            *(ends if isinstance(ends, list) else [ends]),
            self.processor.tokenizer.eos_token_id,
        ]
        self.end_tokens = [token for token in ends if token is not None]

    @property
    def layers(self) -> Sequence[torch.nn.Module]:
        layers: Sequence[torch.nn.Module] = getattr(self.network.get_decoder(), "layers", ())
        if len(layers) != self.text_config.num_hidden_layers:
            raise MedVqaError(
                f"Cannot find the decoder layers of {self.name}, so it cannot be steered. "
                "Score it unsteered with --model hf-multimodal."
            )
        return layers

    def identity(self) -> list[object]:
        """All that a reply depends on, besides the prompt and the steering."""
        return [self.revision, self.dtype, self.image_settings, transformers.__version__]

    def text_of(self, tokens: list[int]) -> ReplyText:
        text = self.processor.tokenizer.decode(tokens, skip_special_tokens=True)
        return ReplyText(text, cut_off=tokens[-1] not in self.end_tokens)

    def check_length(self, prompt_tokens: int, reply_tokens: int) -> None:
        limit = getattr(self.text_config, "max_position_embeddings", None)
        if limit and prompt_tokens + reply_tokens > limit:
            raise MedVqaError(
                f"A prompt of {prompt_tokens} tokens and a reply of {reply_tokens} do not fit in "
                f"{self.name}'s {limit}. Use fewer image tiles or a lower max_gen_toks."
            )

    def check_finite(self, values: torch.Tensor) -> None:
        if not values.isfinite().all():
            raise MedVqaError(
                f"{self.name} overflows in {self.dtype}. Use dtype=bfloat16 or dtype=float32."
            )


@contextmanager
def _loading(name: str) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, SafetensorError) as error:
        raise MedVqaError(
            f"Cannot load the model {name!r}: {str(error).strip().splitlines()[0]}\n"
            "Give a Hub id or a whole folder in transformers' own format, and check the "
            "network and your access to it."
        ) from error


def _load_config(name: str, revision: str) -> Any:
    if re.fullmatch(r"OpenGVLab/InternVL3(?!.*-hf$).*", name, re.IGNORECASE):
        raise MedVqaError(
            f"{name} is in InternVL's own format. Use {name}-HF, which is in transformers'."
        )
    with _loading(name):
        saved, _ = PreTrainedConfig.get_config_dict(name, revision=revision)
        if saved.get("model_type") == "internvl_chat":
            raise ValueError("it is in InternVL's own format; use the variant that ends in -HF.")
        config = AutoConfig.from_pretrained(name, revision=revision, trust_remote_code=False)
    if type(config) not in MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING:
        raise MedVqaError(
            f"{name} ({config.model_type}) does not take images and text. Give a vision-language "
            "model, such as HuggingFaceTB/SmolVLM-256M-Instruct."
        )
    return config


def _exact_revision(name: str, revision: str) -> str:
    """A Hub model's commit, or a digest of a folder's files, which changes when it is retrained."""
    if not Path(name).is_dir():
        return Path(str(cached_file(name, "config.json", revision=revision))).parent.name
    digests = []
    for path in sorted(Path(name).iterdir()):
        if path.suffix in MODEL_FILES:
            with path.open("rb") as file:
                digests.append(hashlib.file_digest(file, "sha256").hexdigest())
    return f"files-{digest_rows(digests)}"


def _choose_layer(layer: int | None, depth: int) -> int:
    if layer is None:
        return depth // 2
    if type(layer) is not int or not 0 <= layer < depth:
        raise MedVqaError(
            f"layer={layer} is out of range: the decoder has {depth} layers. "
            f"Give a whole number from 0 to {depth - 1}."
        )
    return layer


def _load_processor(name: str, revision: str, image_settings: dict[str, Any]) -> Any:
    with _loading(name):
        processor = AutoProcessor.from_pretrained(name, revision=revision, **image_settings)
    known = sorted(processor.image_processor.valid_kwargs.__annotations__)
    if unknown := sorted(set(image_settings) - set(known)):
        raise MedVqaError(
            f"Unknown setting: {', '.join(unknown)}. Besides pretrained, method, layer, strength, "
            f"vectors, revision, dtype, parallelize and batch_tokens, {name} takes: "
            f"{', '.join(known)}."
        )
    if not processor.chat_template:
        raise MedVqaError(f"{name} has no chat template. Give its instruction-tuned variant.")
    return processor


def _choose_device(device: str | None) -> str:
    # lm_eval asks for "cuda:0" by default, on any machine.
    device = device or "cuda"
    return "cpu" if device.startswith("cuda") and not torch.cuda.is_available() else device
