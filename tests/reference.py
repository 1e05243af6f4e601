"""An independent, slow version of the method: NumPy and plain `generate`, one prompt at a time."""

import io

import numpy as np
import PIL.Image
import torch
from transformers import AutoModelForImageTextToText, AutoProcessor

from lmeval_tasks.prompts import prompt_for


def parts(hidden, english, target, labels):
    """The language vector and the medical vector of the paper's equations 2 to 7, in float64."""
    hidden, english, target = (np.asarray(each, np.float64) for each in (hidden, english, target))
    delta = english - target
    medical = 0
    for factor in map(np.array, labels):
        cosine = {}
        for value in set(factor):
            centroid = target[factor == value].mean(axis=0)
            cosine[value] = hidden @ centroid / np.linalg.norm(hidden) / np.linalg.norm(centroid)
        medical = medical + 0.5 * delta[factor == max(cosine, key=cosine.get)].mean(axis=0)
    return delta.mean(axis=0), medical


def move(hidden, vector, strength):
    moved = hidden + strength * np.asarray(vector, np.float64)
    return np.linalg.norm(hidden) * moved / np.linalg.norm(moved)


def steer(hidden, english, target, labels, strength):
    return move(hidden, sum(parts(hidden, english, target, labels)), strength)


class PlainModel:
    def __init__(self, pretrained, layer, **image_settings):
        self.processor = AutoProcessor.from_pretrained(pretrained, **image_settings)
        self.image_settings = image_settings
        self.model = AutoModelForImageTextToText.from_pretrained(pretrained, dtype=torch.float32)
        self.layer = self.model.get_decoder().layers[layer]

    def inputs(self, row):
        """A row with `text` is asked just that."""
        images = [PIL.Image.open(io.BytesIO(image["bytes"])) for image in row["images"]]
        content = [{"type": "image", "image": image} for image in images]
        content.append(
            {"type": "text", "text": row.get("text") or prompt_for(row).replace("<image>", "")}
        )
        return self.processor.apply_chat_template(
            [{"role": "user", "content": content}],
            add_generation_prompt=True,
            tokenize=True,
            return_dict=True,
            return_tensors="pt",
            processor_kwargs=dict(self.image_settings),
            **({"enable_thinking": False} if "thinking" in self.processor.chat_template else {}),
        )

    @torch.no_grad()
    def state(self, row):
        seen = []
        with self.layer.register_forward_hook(lambda _, __, output: seen.append(output[0, -1])):
            self.model(**self.inputs(row))
        return seen[0].numpy()

    def calibration(self, english_rows, target_rows):
        english = [self.state(row) for row in english_rows]
        target = [self.state(row) for row in target_rows]
        labels = [[row[column] for row in target_rows] for column in ("anatomy", "factor")]
        return english, target, labels

    def steering(self, english_rows, target_rows, strength):
        calibration = self.calibration(english_rows, target_rows)
        return lambda hidden: steer(hidden, *calibration, strength)

    def reply(self, row, max_tokens, steering=None):
        def hook(_, __, output):
            if steering and output.shape[1] > 1:
                output = output.clone()
                output[0, -1] = torch.from_numpy(steering(output[0, -1].numpy()))
            return output

        inputs = self.inputs(row)
        with self.layer.register_forward_hook(hook):
            output = self.model.generate(**inputs, max_new_tokens=max_tokens, do_sample=False)
        new = output[0, inputs["input_ids"].shape[1] :]
        return self.processor.decode(new, skip_special_tokens=True)
