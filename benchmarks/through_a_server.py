"""Compares openai-vision, through `transformers serve`, with hf-steered on real test rows."""

import sys
import tempfile
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from served import MODEL, serving, with_one_tile
from support import evaluate, replies

TASKS, OPTIONS = ["medvqa_xl_pr"], {"limit": 3, "gen_kwargs": {"max_gen_toks": 32}}

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        model = with_one_tile(MODEL, Path(folder, "model"))
        with serving(model) as address:
            remote = evaluate(
                f"model={model},base_url={address}", TASKS, "openai-vision", **OPTIONS
            )
        local = evaluate(f"pretrained={model},method=none", TASKS, **OPTIONS)
    same = replies(remote).items() & replies(local).items()
    print(f"{len(same)} of {len(replies(local))} replies are the same")
    print(f"The scores are {'the same' if remote['results'] == local['results'] else 'different'}")
