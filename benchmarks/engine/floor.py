"""The least that the work could cost: bare forward passes.

Each distinct image goes through the vision tower once, and each other token through the decoder
once. There is no image processing, no cache, no attention from a question to its image, and no
waiting for one reply token before the next.
"""

import time
from typing import Any

import torch

from steering.chat import Prompt
from steering.engine.hardware import hardware_of
from steering.engine.images import preprocess, tiles, tokenize
from steering.engine.pieces import common_start
from steering.model import VisionModel


def now() -> float:
    if torch.cuda.is_available():
        torch.cuda.synchronize()
    return time.perf_counter()


@torch.inference_mode()
def floor_seconds(
    model: VisionModel, network: Any, prompts: list[Prompt], replies: list[str], max_tokens: int
) -> float:
    """`model` prepares the inputs, untimed. `network` is its own or the stock back end's."""
    seconds, placeholders = 0.0, {}
    for image in {image for prompt in prompts for image in prompt.images}:
        placeholders[image], pixels = preprocess(model, image)
        start = now()
        for tile in tiles(pixels):
            network.get_image_features(**tile)
        seconds += now() - start

    # A reply's last token, which is an end token unless it was cut, is never fed.
    encoded = model.processor.tokenizer(replies, add_special_tokens=False)["input_ids"]
    reply_tokens = sum(min(len(tokens), max_tokens - 1) for tokens in encoded)
    prefixes, own_tokens = [], reply_tokens
    for images in {prompt.images for prompt in prompts}:
        texts = [prompt.text for prompt in prompts if prompt.images == images]
        tokens = tokenize(model, texts, [placeholders[image] for image in images])
        prefixes.append(min(common_start(tokens[0][:-1], each) for each in tokens))
        own_tokens += sum(len(each) - prefixes[-1] for each in tokens)

    pass_tokens = hardware_of(model).pass_tokens
    start = now()
    _decoder_passes(network, pass_tokens, sum(prefixes), len(prefixes))
    _decoder_passes(network, pass_tokens, own_tokens, len(prompts))
    states = torch.ones(reply_tokens + len(prompts), model.text_config.hidden_size)
    for some in states.to(network.device, network.dtype).split(512):
        network.lm_head(some)
    return seconds + now() - start


def _decoder_passes(network: Any, pass_tokens: int, tokens: int, sequences: int) -> None:
    ids = torch.ones(sequences, tokens // sequences, dtype=torch.long, device=network.device)
    for some in ids.split(max(1, pass_tokens // ids.shape[1])):
        network.get_decoder()(input_ids=some, use_cache=False)
