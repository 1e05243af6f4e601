"""What differs between model families. Each one listed is tested against plain `generate`."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from steering.model import VisionModel

DECODERS = {
    "gemma3": {"gemma3_text"},
    "idefics3": {"llama"},
    "smolvlm": {"llama"},
    "internvl": {"qwen2", "qwen3"},
    "qwen2_5_vl": {"qwen2_5_vl_text"},
    "qwen3_vl": {"qwen3_vl_text"},
    "qwen3_5": {"qwen3_5_text"},
}
# Generation settings that greedy decoding ignores, or that decoding.py applies.
KNOWN_SETTINGS = {
    *("bos_token_id", "eos_token_id", "pad_token_id", "max_length", "max_new_tokens"),
    *("do_sample", "temperature", "top_k", "top_p", "min_p", "repetition_penalty"),
    *("use_cache", "cache_implementation", "output_attentions", "output_hidden_states"),
    *("transformers_version", "_from_model_config"),
}


def why_not_shared(model: VisionModel) -> str | None:
    family, decoder = model.network.config.model_type, model.text_config.model_type
    if decoder not in DECODERS.get(family, ()):
        return f"its family ({family} with {decoder}) is untested"
    if unknown := model.network.generation_config.to_diff_dict().keys() - KNOWN_SETTINGS:
        return f"its generation_config.json sets {', '.join(sorted(unknown))}"
    return None


def positions(model: VisionModel, tokens: list[int], grids: list[Tensor]) -> NDArray[Any]:
    """One row of positions, or Qwen's three: time, height and width."""
    if not hasattr(model.network.model, "get_rope_index"):
        return np.arange(len(tokens))[None]
    ids = torch.tensor([tokens])
    found, _ = model.network.model.get_rope_index(
        ids,
        mm_token_type_ids=(ids == model.network.config.image_token_id).int(),
        image_grid_thw=torch.cat(grids) if grids else None,
    )
    return np.asarray(found[:, 0])


def last_visible(model: VisionModel, tokens: list[int]) -> NDArray[Any]:
    """The index of the last token that each token sees: its own, or in Gemma its image's last."""
    last = np.arange(len(tokens))
    if model.network.config.model_type == "gemma3":
        for index in reversed(range(len(tokens) - 1)):
            if tokens[index] == tokens[index + 1] == model.network.config.image_token_id:
                last[index] = last[index + 1]
    return last
