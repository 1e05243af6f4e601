"""One model at one address: a chat goes in, and a completion or an error comes out."""

import os
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple
from urllib.parse import urlsplit

from dataset_builder.errors import MedVqaError
from lmeval_tasks.answers.text import final_part

# Hidden reasoning counts towards the token limit, and would leave no room for the answer.
THINKING_TOKENS = 16_384
NO_KEY = "no-key"
SHORTEST_KEY = 6  # Less is a placeholder such as "x", which is also part of many words.


class Chat(NamedTuple):
    system: str
    parts: Sequence[str | bytes]  # The user's texts and image files, in order.


@dataclass(frozen=True)
class Completion:
    text: str = ""
    cut_off: bool = False
    refused: bool = False
    thought: bool = False
    input_tokens: int = 0
    output_tokens: int = 0
    model: str = ""  # As the service names it, often with its version.


class Service(ABC):
    """The makers' clients retry 408, 409, 429, 5xx and lost connections, and obey Retry-After."""

    KEY_VARIABLE: ClassVar[str]
    URL_VARIABLE: ClassVar[str]
    library: ClassVar[Any]
    client_class: ClassVar[Any]

    def __init__(
        self,
        model: str,
        base_url: str | None = None,
        api_key_env: str | None = None,
        max_retries: int = 6,
        timeout: float = 600,
    ) -> None:
        variable = api_key_env or self.KEY_VARIABLE
        base_url = base_url or os.environ.get(self.URL_VARIABLE)
        self._key = os.environ.get(variable, "").strip()
        if not self._key and api_key_env:
            raise MedVqaError("api_key_env= must name an environment variable that holds the key.")
        if not self._key and not base_url:
            raise MedVqaError(f"Put your key in the environment variable {variable}.")
        if base_url and (urlsplit(base_url).username or urlsplit(base_url).query):
            raise MedVqaError(f"Take the credentials out of the address, and use {variable}.")
        self.model, self.thinking_tokens = model, 0
        self.client = self.client_class(
            api_key=self._key or NO_KEY, base_url=base_url, max_retries=max_retries, timeout=timeout
        )
        self.address = str(self.client.base_url)

    @abstractmethod
    def _complete(self, chat: Chat, max_tokens: int, options: dict[str, Any]) -> Completion: ...

    def complete(self, chat: Chat, max_tokens: int, options: dict[str, Any]) -> Completion:
        spare = self.thinking_tokens
        first = self._checked(chat, max_tokens + spare, options)
        if spare or not (first.cut_off and (first.thought or not final_part(first.text))):
            return first
        self.thinking_tokens = THINKING_TOKENS
        second = self._checked(chat, max_tokens + THINKING_TOKENS, options)
        return replace(
            second,
            input_tokens=first.input_tokens + second.input_tokens,
            output_tokens=first.output_tokens + second.output_tokens,
        )

    def _checked(self, chat: Chat, max_tokens: int, options: dict[str, Any]) -> Completion:
        try:
            return self._complete(chat, max_tokens, options)
        except self.library.APIError as error:
            cause = f"{type(error).__name__}: {error}"
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            cause = f"its response is not a completion ({error})"
        # Raised out here and unchained, since a service's message may quote the key.
        if len(self._key) >= SHORTEST_KEY:
            cause = cause.replace(self._key, "***")
        raise MedVqaError(
            f"A request to {self.model} at {self.address} failed: {cause[:600]}\n"
            "Check the address, model, key and quota. What is finished is kept: run the same "
            "command to go on."
        )
