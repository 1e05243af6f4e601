"""Runs in lmms-eval's own environment: MODEL ROWS.jsonl BATCH_SIZE. Prints seconds and replies."""

import json
import sys
import time
from pathlib import Path

import torch
from lmms_eval.evaluator import simple_evaluate
from lmms_eval.models.chat.huggingface import Huggingface
from lmms_eval.tasks import TaskManager
from transformers import AutoModelForImageTextToText, Idefics3Processor

name, rows, batch_size = sys.argv[1], Path(sys.argv[2]), int(sys.argv[3])
(rows.parent / "messages.py").write_text("def of(doc):\n    return doc['messages']\n")
(rows.parent / "task.yaml").write_text(f"""
task: sample
dataset_path: json
dataset_kwargs: {{data_files: {{test: {json.dumps(str(rows))}}}}}
test_split: test
output_type: generate_until
doc_to_messages: !function messages.of
doc_to_text: answer
doc_to_target: answer
generation_kwargs: {{max_new_tokens: 32, do_sample: false, until: []}}
metric_list: [{{metric: exact_match, aggregation: mean, higher_is_better: true}}]
""")


class ImagesOnly(Idefics3Processor):
    def __call__(self, *, videos: list, audios: list, **inputs: object) -> object:
        return super().__call__(**inputs)


model = Huggingface(name, device="cpu", device_map="cpu", batch_size=batch_size)
# As shipped, it loads a class that cannot generate, in bfloat16, and passes a refused `audios`.
model._model = AutoModelForImageTextToText.from_pretrained(name, dtype=torch.float32)
model.processor.__class__ = ImagesOnly
model.processor.image_processor.do_image_splitting = False
model.processor.tokenizer.padding_side = "left"
manager = TaskManager(include_path=str(rows.parent), include_defaults=False)
start = time.perf_counter()
results = simple_evaluate(model, tasks=["sample"], task_manager=manager, bootstrap_iters=0)
seconds = time.perf_counter() - start
samples = sorted(results["samples"]["sample"], key=lambda sample: sample["doc_id"])
print(json.dumps([seconds, [sample["filtered_resps"][0] for sample in samples]]))
