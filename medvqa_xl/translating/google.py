"""Google Translate's free web page, through deep-translator."""

import os
import textwrap
import time
from functools import cached_property, partial
from types import SimpleNamespace
from typing import Any

import requests
import tenacity
from deep_translator import GoogleTranslator, exceptions, google

from dataset_builder.errors import MedVqaError
from dataset_builder.languages import Language

# It takes under 5,000 characters a request, and 5 requests a second.
MOST_CHARACTERS, INTERVAL = 4900, 0.25
TIMEOUT, ATTEMPTS = 60, 6
FAILURES = (
    exceptions.TooManyRequests,
    exceptions.RequestError,
    exceptions.TranslationNotFound,
    requests.RequestException,
)
# The library sets no timeout, and would wait for ever.
google.requests = SimpleNamespace(get=partial(requests.get, timeout=TIMEOUT))


class Google:
    name, remote, workers = "Google Translate", True, 1

    def __init__(self, language: Language) -> None:
        self.language, self._next_request = language, 0.0

    @cached_property
    def _client(self) -> Any:
        code = self.language.google_code or self.language.code
        try:
            client = GoogleTranslator(source="en", target=code)
        except exceptions.LanguageNotSupportedException as error:
            raise MedVqaError(
                f"Google Translate has no language {code!r}. Set google_code in "
                f"{self.language.name}'s language.yaml, or give --draft a local model."
            ) from error
        client._base_url = os.environ.get("MEDVQA_XL_GOOGLE_URL") or client._base_url
        return client

    def prepare(self) -> None:
        _ = self._client

    def translate(self, lines: list[str]) -> list[str]:
        """Together, for context. One by one if they are too long, or come back joined."""
        if len(lines) > 1 and len(together := "\n".join(lines)) <= MOST_CHARACTERS:
            found = [line.strip() for line in self._ask(together).splitlines() if line.strip()]
            if len(found) == len(lines):
                return found
        pieces = [list(map(self._ask, textwrap.wrap(line, MOST_CHARACTERS))) for line in lines]
        return [" ".join(each) if all(each) else "" for each in pieces]

    def _ask(self, text: str) -> str:
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(FAILURES),
            wait=tenacity.wait_exponential(multiplier=0.5),
            stop=tenacity.stop_after_attempt(ATTEMPTS),
            reraise=True,
        )
        try:
            translated = retrying(self._request, text)
        except FAILURES as error:
            raise MedVqaError(
                f"Google Translate failed {ATTEMPTS} times ({type(error).__name__}). What is "
                "finished is kept: run the same command later, or give --draft a local model."
            ) from error
        return text if translated is None else str(translated)  # None is its echo of punctuation.

    def _request(self, text: str) -> Any:
        time.sleep(max(0, self._next_request - time.monotonic()))
        self._next_request = time.monotonic() + INTERVAL
        return self._client.translate(text)
