"""Anthropic's Messages API. It takes no temperature, so its replies are sampled."""

from typing import Any

import anthropic

from lmeval_tasks.api.images import encode_image
from lmeval_tasks.api.service import Chat, Completion, Service

CUT_OFF = ("max_tokens", "model_context_window_exceeded")
FINISHED = ("end_turn", "stop_sequence", "refusal", *CUT_OFF)


class AnthropicService(Service):
    KEY_VARIABLE, URL_VARIABLE = "ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL"
    library = anthropic
    client_class = anthropic.Anthropic

    def _complete(self, chat: Chat, max_tokens: int, options: dict[str, Any]) -> Completion:
        # A text of only white space is rejected.
        content = [_part(part) for part in chat.parts if isinstance(part, bytes) or part.strip()]
        message = self.client.messages.create(
            model=self.model,
            max_tokens=max_tokens,
            system=chat.system or anthropic.omit,
            messages=[{"role": "user", "content": content}],
            extra_body=options,
        )
        if message.stop_reason not in FINISHED:
            raise ValueError(f"it ends with {message.stop_reason!r}")
        refused = message.stop_reason == "refusal"
        texts = [block.text for block in message.content if block.type == "text"]
        return Completion(
            text="" if refused else "".join(texts),
            cut_off=message.stop_reason in CUT_OFF,
            refused=refused,
            thought=any("thinking" in block.type for block in message.content),
            input_tokens=message.usage.input_tokens,
            output_tokens=message.usage.output_tokens,
            model=message.model,
        )


def _part(part: str | bytes) -> dict[str, Any]:
    if isinstance(part, str):
        return {"type": "text", "text": part}
    media_type, data = encode_image(part)
    return {"type": "image", "source": {"type": "base64", "media_type": media_type, "data": data}}
