"""`--model openai-vision` and `--model anthropic-vision`."""

import json
import sys
from collections import Counter, defaultdict
from dataclasses import asdict
from functools import cache
from itertools import chain
from pkgutil import resolve_name
from typing import Any, ClassVar, NamedTuple

from lm_eval.api.instance import Instance

from dataset_builder.errors import MedVqaError
from dataset_builder.files import cache_folder
from dataset_builder.items import short_digest
from dataset_builder.parallel import run_kept
from dataset_builder.parquet import digest_rows
from dataset_builder.store import Store
from lmeval_tasks.api.service import Chat, Completion, Service
from lmeval_tasks.back_end import BackEnd, log_images_as_digests
from lmeval_tasks.prompts import IMAGE, ChatText
from lmeval_tasks.scoring import ReplyText
from lmeval_tasks.settings import Settings, settings_of

MOST_CONCURRENT = 512
LEAST = {"num_concurrent": 1, "max_retries": 0, "timeout": 1}


class Job(NamedTuple):
    chat: Chat
    max_tokens: int
    options: dict[str, Any]


class ApiModel(BackEnd):
    SERVICE: ClassVar[str]  # By name, so that only its own client is imported.

    def __init__(
        self,
        model: str | None = None,
        num_concurrent: int = 8,
        allow_restricted: bool = False,
        batch_size: object = None,  # The harness always passes these three.
        max_batch_size: object = None,
        device: object = None,
        **connection: Any,
    ) -> None:
        super().__init__()
        _check_arguments(model, connection | {"num_concurrent": num_concurrent})
        self.service: Service = resolve_name(self.SERVICE)(str(model), **connection)
        self.workers, self.allow_restricted = num_concurrent, allow_restricted
        self.completions: list[Completion] = []
        self.resumed = 0

    def generate_until(self, requests: list[Instance]) -> list[str]:
        settings = list(map(settings_of, requests))
        jobs = list(map(_job, requests, settings))
        identity, image_digest = [self.service.address, self.service.model], cache(short_digest)
        keys = [
            digest_rows([identity, system, *limits, [_named(part, image_digest) for part in parts]])
            for (system, parts), *limits in jobs
        ]
        # Image by image, which also lets a server reuse its work on one.
        by_image = defaultdict(list)
        for key, job, request in zip(keys, jobs, requests, strict=True):
            by_image[request.doc["images"][0]["bytes"]].append((key, job))
        distinct = dict(chain(*by_image.values()))

        checkpoint = cache_folder("checkpoints") / f"{digest_rows(identity)}.jsonl"
        store = Store(self.reply_cache or checkpoint)
        self.resumed = len(store.read(distinct))
        found = run_kept(self._ask, distinct, store, self.workers, "Requesting")
        if not self.reply_cache:  # Another day, the same name may stand for another model.
            store.forget(distinct)
        completions = {key: Completion(**found[key]) for key in distinct}
        self.completions = list(completions.values())
        print(", ".join(f"{name}: {n:,}" for name, n in self._usage().items()), file=sys.stderr)
        log_images_as_digests(requests)
        return [
            each.cut_at_stops(ReplyText(completions[key].text, completions[key].cut_off))
            for each, key in zip(settings, keys, strict=True)
        ]

    def _ask(self, job: Job) -> dict[str, Any]:
        return asdict(self.service.complete(*job))

    def _usage(self) -> dict[str, int]:
        return {
            "replies": len(self.completions),
            "from_earlier_runs": self.resumed,
            "refused": sum(each.refused for each in self.completions),
            "input_tokens": sum(each.input_tokens for each in self.completions),
            "output_tokens": sum(each.output_tokens for each in self.completions),
        }

    def get_model_info(self) -> dict[str, Any]:
        """The harness adds this to its results' `config`."""
        return {
            "usage": self._usage(),
            "answered_by": Counter(each.model for each in self.completions if each.model),
            "rejected_parameters": sorted(getattr(self.service, "rejected", ())),
            "thinking_tokens": self.service.thinking_tokens,
        }

    def apply_chat_template(
        self, chat_history: list[dict[str, str]], add_generation_prompt: bool = True
    ) -> str:
        text = ChatText(json.dumps(chat_history, ensure_ascii=False))
        text.messages = chat_history
        return text

    def chat_template(self, chat_template: bool | str = False) -> str:
        return ""  # The service applies its own.

    @property
    def tokenizer_name(self) -> str:
        return ""


class OpenAiVision(ApiModel):
    SERVICE = "lmeval_tasks.api.openai_service:OpenAiService"


class AnthropicVision(ApiModel):
    SERVICE = "lmeval_tasks.api.anthropic_service:AnthropicService"


def _check_arguments(model: str | None, arguments: dict[str, Any]) -> None:
    if "api_key" in arguments:
        raise MedVqaError(
            "lm_eval writes --model_args into its results, so api_key= is refused. Put the key in "
            "OPENAI_API_KEY or ANTHROPIC_API_KEY, or in a variable that api_key_env= names."
        )
    known = ["model", "base_url", "api_key_env", "allow_restricted", *LEAST]
    if unknown := sorted(arguments.keys() - known):
        raise MedVqaError(f"Unknown setting: {', '.join(unknown)}. Use: {', '.join(known)}.")
    if not model:
        raise MedVqaError("Name a model: --model_args model=NAME.")
    for name, least in LEAST.items():
        if type(value := arguments.get(name, least)) is not int or value < least:
            raise MedVqaError(f"{name}={value} must be a whole number, {least} or more.")
    if arguments["num_concurrent"] > MOST_CONCURRENT:
        raise MedVqaError(f"num_concurrent= may be at most {MOST_CONCURRENT}.")


def _job(request: Instance, settings: Settings) -> Job:
    text, images = request.args[0], [image["bytes"] for image in request.doc["images"]]
    turns = {each["role"]: each["content"] for each in getattr(text, "messages", ())}
    first, *rest = turns.get("user", text).split(IMAGE)
    if len(rest) != len(images) or IMAGE in turns.get("system", ""):
        raise MedVqaError(f"Leave {IMAGE} out of --system_instruction.")
    parts = list(filter(None, [first, *chain(*zip(images, rest, strict=True))]))
    # The harness turns the text "none" into None.
    options = {name: "none" if value is None else value for name, value in settings.others.items()}
    if options.pop("do_sample", False) and "temperature" not in options:
        raise MedVqaError("To sample, give a temperature in --gen_kwargs.")
    return Job(Chat(turns.get("system", ""), parts), settings.max_tokens, options)


def _named(part: str | bytes, digest: Any) -> object:
    return part if isinstance(part, str) else [digest(part)]
