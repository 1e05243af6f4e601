"""From a task's prompt to a model's inputs."""

import io
from collections.abc import Sequence
from typing import Any, NamedTuple

import PIL.Image

from dataset_builder.items import Row
from lmeval_tasks.prompts import IMAGE, ChatText
from steering.model import VisionModel


class Prompt(NamedTuple):
    text: ChatText
    images: tuple[bytes, ...]


def render_chat(model: VisionModel, messages: Sequence[dict[str, str]]) -> ChatText:
    turns = [{"role": each["role"], "content": _parts(each["content"])} for each in messages]
    # transformers complains, for every prompt, of a variable that the template does not use.
    can_think = "enable_thinking" in str(model.processor.chat_template)
    thinking = {"enable_thinking": False} if can_think else {}
    text = ChatText(
        model.processor.apply_chat_template(
            turns, add_generation_prompt=True, tokenize=False, **thinking
        )
    )
    text.messages = [dict(each) for each in messages]
    return text


def _parts(content: str) -> list[dict[str, str]]:
    parts = []
    for text in content.split(IMAGE):
        parts += [{"type": "text", "text": text}] if text else []
        parts.append({"type": "image"})
    return parts[:-1]


def make_prompt(model: VisionModel, text: str, row: Row) -> Prompt:
    if not isinstance(text, ChatText):
        text = render_chat(model, [{"role": "user", "content": text}])
    return Prompt(text, tuple(image["bytes"] for image in row["images"]))


def encode(model: VisionModel, prompt: Prompt, **options: Any) -> Any:
    """The processor's inputs for one prompt, on the model's device."""
    images = [PIL.Image.open(io.BytesIO(image)).convert("RGB") for image in prompt.images]
    inputs = model.processor(
        text=[str(prompt.text)],
        images=[images] if images else None,
        add_special_tokens=needs_start_token(model, prompt.text),
        return_tensors="pt",
        **(model.image_settings if images else {}),
        **options,
    )
    return inputs.to(model.network.device, model.network.dtype)


def needs_start_token(model: VisionModel, text: str) -> bool:
    """Not if the template wrote one: a second start token harms Gemma."""
    start = model.processor.tokenizer.bos_token
    return not (start and text.startswith(start))
