"""The part of their prompts that the questions on one image share, computed once."""

import os
from collections.abc import Sequence

from transformers import DynamicCache

from dataset_builder.errors import MedVqaError
from steering.chat import Prompt, encode_sharing_images
from steering.model import VisionModel

PER_TOKEN_INPUTS = {"input_ids", "attention_mask", "token_type_ids", "mm_token_type_ids"}


class SharedPrefix:
    def __init__(self, model: VisionModel, prompts: Sequence[Prompt], reply_tokens: int) -> None:
        self.model = model
        self._inputs, self.tokens = encode_sharing_images(model, prompts)
        check_length(model, max(map(len, self.tokens)), reply_tokens)
        # The last token is never shared: it is the one that is steered.
        self.length = len(os.path.commonprefix([tokens[:-1] for tokens in self.tokens]))
        self.cache = DynamicCache(config=model.network.config)

    def run(self) -> None:
        """Encodes the images and fills `cache`."""
        inputs = {
            name: value[:, : self.length] if name in PER_TOKEN_INPUTS else value
            for name, value in self._inputs.items()
        }
        self.model.network(**inputs, cache=self.cache, use_cache=True, logits_to_keep=1)


def check_length(model: VisionModel, prompt_tokens: int, reply_tokens: int) -> None:
    limit = getattr(model.text_config, "max_position_embeddings", None)
    if limit and prompt_tokens + reply_tokens > limit:
        raise MedVqaError(
            f"A prompt of {prompt_tokens} tokens and a reply of {reply_tokens} do not fit in "
            f"{model.name}'s {limit}. Use fewer image tiles or a lower max_gen_toks."
        )
