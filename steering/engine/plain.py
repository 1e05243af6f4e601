"""The path for any other model: transformers' own `generate`, one prompt at a time."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import torch

from lmeval_tasks.scoring import ReplyText
from steering.chat import encode
from steering.engine.hooks import Edit, editing, record
from steering.engine.jobs import NO_STATES, Job, Outcome, Wanted
from steering.model import VisionModel


def run_plainly(
    model: VisionModel, groups: Sequence[dict[str, Job]], wanted: Wanted
) -> Iterator[dict[str, Outcome]]:
    for key, job in (each for jobs in groups for each in jobs.items()):
        inputs = encode(model, job.prompt)
        model.check_length(inputs["input_ids"].shape[1], wanted.max_tokens)
        states = NO_STATES
        if layers := [model.layers[index] for index in wanted.state_layers]:
            states = torch.cat(record(layers, partial(model.network, **inputs), slice(-1, None)))
            model.check_finite(states)
        replies = [_reply(model, inputs, edit, wanted.max_tokens) for edit in job.edits]
        yield {key: Outcome(replies, states)}


def _reply(model: VisionModel, inputs: Any, edit: Edit | None, max_tokens: int) -> ReplyText:
    with editing(model.layers, {-1: edit}):
        output = model.network.generate(
            **inputs,
            do_sample=False,
            num_beams=1,
            max_new_tokens=max_tokens,
            eos_token_id=model.end_tokens,
            pad_token_id=model.end_tokens[0],
            cache_implementation=None,
            output_logits=True,
            return_dict_in_generate=True,
        )
    model.check_finite(torch.stack([logits.max() for logits in output.logits]))
    return model.text_of(output.sequences[0, inputs["input_ids"].shape[1] :].tolist())
