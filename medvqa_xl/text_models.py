"""The language models that translate and label: Claude, or a local transformers model."""

from functools import cached_property
from pathlib import Path
from typing import Any

from dataset_builder.errors import MedVqaError
from dataset_builder.scenarios import restricted_error
from lmeval_tasks.api.service import Chat, Completion

SWITCH = "--allow-restricted"


class Claude:
    remote, workers = True, 4

    def __init__(self, name: str) -> None:
        self.name = name

    @cached_property
    def _service(self) -> Any:
        from lmeval_tasks.api.anthropic_service import AnthropicService

        return AnthropicService(self.name)

    def prepare(self) -> None:
        """Fails now, before any other step is paid for, if there is no key."""
        _ = self._service

    def write(self, rules: str, request: str, max_tokens: int, tag: str = "") -> Completion:
        completion: Completion = self._service.complete(Chat(rules, [request]), max_tokens, {})
        return completion


class LocalModel:
    """A chat model, with or without vision, or a Marian translation model."""

    remote, workers = False, 1

    def __init__(self, name: str) -> None:
        self.source = name
        # The name goes into the dataset, where a folder's whole path has no place.
        self.name = Path(name).resolve().name if Path(name).is_dir() else name

    @cached_property
    def _parts(self) -> tuple[Any, Any]:
        import transformers as hf

        try:
            config = hf.AutoConfig.from_pretrained(self.source, trust_remote_code=False)
            sees = type(config) in hf.MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING
            loader: Any = hf.AutoModelForImageTextToText if sees else hf.AutoModelForCausalLM
            reader = (hf.AutoProcessor if sees else hf.AutoTokenizer).from_pretrained(self.source)
            if config.model_type == "marian":
                loader = hf.AutoModelForSeq2SeqLM
            elif not reader.chat_template:
                raise ValueError("it has no chat template")
            network = loader.from_pretrained(self.source, device_map="auto")
        except (OSError, ValueError, ImportError) as error:
            raise MedVqaError(
                f"Cannot use the model {self.source!r}: {str(error).strip().splitlines()[0]}\n"
                "Give a Claude model, or the Hub id or folder of a transformers chat model."
            ) from error
        return (network.float() if network.device.type == "cpu" else network), reader

    def prepare(self) -> None:
        _ = self._parts

    @property
    def chats(self) -> bool:
        return not self._parts[0].config.is_encoder_decoder

    def write(self, rules: str, request: str, max_tokens: int, tag: str = "") -> Completion:
        """The reply is started and ended with `tag`, which keeps a small model to the format."""
        opening = tag and f"<{tag}>"
        network, reader = self._parts
        tokenizer = getattr(reader, "tokenizer", reader)
        if self.chats:
            text = f"{rules}\n\n{request}"
            content = text if reader is tokenizer else [{"type": "text", "text": text}]
            request = self._rendered([{"role": "user", "content": content}]) + opening
        inputs = tokenizer(request, add_special_tokens=not self.chats, return_tensors="pt")
        length = inputs["input_ids"].shape[1]
        context = getattr(network.config.get_text_config(), "max_position_embeddings", 2**20)
        room = min(max_tokens, context - (length if self.chats else 1))
        if length >= context:
            return Completion(cut_off=True)
        output = network.generate(
            inputs["input_ids"].to(network.device),
            attention_mask=inputs["attention_mask"].to(network.device),
            max_new_tokens=room,
            do_sample=False,
            **({"stop_strings": f"</{tag}>", "tokenizer": tokenizer} if tag else {}),
        )[0, length if self.chats else 1 :]
        reply = tokenizer.decode(output, skip_special_tokens=True)
        return Completion(opening + reply, cut_off=len(output) >= room)

    def _rendered(self, chat: list[dict[str, Any]]) -> str:
        reader = self._parts[1]
        thinking = (
            {"enable_thinking": False} if "enable_thinking" in str(reader.chat_template) else {}
        )
        return str(
            reader.apply_chat_template(chat, add_generation_prompt=True, tokenize=False, **thinking)
        )


TextModel = Claude | LocalModel


def text_model(name: str) -> TextModel:
    return (
        Claude(name) if name.startswith("claude-") and not Path(name).exists() else LocalModel(name)
    )


def refuse_remote(receiver: str, option: str) -> MedVqaError:
    return restricted_error("MMXU's text", receiver, f"a local model for {option}", SWITCH)
