"""Chat Completions, as OpenAI, Gemini, vLLM and `transformers serve` offer it."""

from typing import Any

import openai

from lmeval_tasks.api.images import encode_image
from lmeval_tasks.api.service import Chat, Completion, Service

REFUSAL_CODES = ("content_filter", "content_policy_violation", "invalid_prompt")


class OpenAiService(Service):
    KEY_VARIABLE, URL_VARIABLE = "OPENAI_API_KEY", "OPENAI_BASE_URL"
    library = openai
    client_class = openai.OpenAI
    # Reasoning models take no temperature, and older servers know only max_tokens.
    rejected: frozenset[str] = frozenset()

    def _complete(self, chat: Chat, max_tokens: int, options: dict[str, Any]) -> Completion:
        messages: list[dict[str, Any]] = [{"role": "user", "content": list(map(_part, chat.parts))}]
        if chat.system:
            messages.insert(0, {"role": "system", "content": chat.system})
        while True:
            ours = {"max_completion_tokens": max_tokens, "temperature": 0}
            if "max_completion_tokens" in self.rejected:
                ours["max_tokens"] = max_tokens
            ours = {k: v for k, v in ours.items() if k not in self.rejected and k not in options}
            try:
                return _read(
                    self.client.chat.completions.create(
                        model=self.model, messages=messages, extra_body=options, **ours
                    )
                )
            except (openai.BadRequestError, openai.UnprocessableEntityError) as error:
                if error.code in REFUSAL_CODES:
                    return Completion(refused=True)
                named = {name for name in ours.keys() - {"max_tokens"} if name in str(error)}
                if not named:
                    raise
                self.rejected |= named


def _part(part: str | bytes) -> dict[str, Any]:
    if isinstance(part, str):
        return {"type": "text", "text": part}
    media_type, data = encode_image(part)
    return {"type": "image_url", "image_url": {"url": f"data:{media_type};base64,{data}"}}


def _read(response: Any) -> Completion:
    choice, usage = response.choices[0], response.usage
    # Gemini adds its category to "content_filter", and sends no message with it.
    reason = choice.finish_reason or ""
    if reason in ("error", "abort"):
        raise ValueError(f"it ends with {reason!r}")
    refused = reason.startswith("content_filter") or bool(getattr(choice.message, "refusal", None))
    text = "" if refused else getattr(choice.message, "content", None) or ""
    if not isinstance(text, str):
        raise TypeError("its content is not text")
    details = getattr(usage, "completion_tokens_details", None)
    prompt, shown, total = (
        getattr(usage, f"{part}_tokens", 0) or 0 for part in ("prompt", "completion", "total")
    )
    return Completion(
        text=text,
        cut_off=reason == "length",
        refused=refused,
        # Gemini counts its thinking in the total alone.
        thought=bool(getattr(details, "reasoning_tokens", 0)) or total > prompt + shown,
        input_tokens=prompt,
        output_tokens=max(shown, total - prompt),
        model=response.model or "",
    )
