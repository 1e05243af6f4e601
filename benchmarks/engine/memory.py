"""Peak memory and start-up time of the real `lm_eval` command, on all 32 tasks with logs on."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
from samples import MODEL, TOKENS
from tabulate import tabulate

sys.path.append(str(Path(__file__).parents[2] / "tests"))
from tiny_models import save_tiny_model

LIMITS = (1, 10)
STARTED = "Running generate_until requests"
GB = 2**30


def launch(model: str, arguments: str, *options: str) -> subprocess.Popen:
    command = [sys.executable, "-m", "lm_eval", "--model", model, "--model_args", arguments]
    command += ["--device", "cpu", "--apply_chat_template", *options]
    command += ["--gen_kwargs", f"max_gen_toks={TOKENS}"]
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)


def until_started(model: str, arguments: str) -> tuple[float, int]:
    """Seconds until the first request, and the memory then, which is the loaded model's."""
    start = time.perf_counter()
    with launch(model, arguments, "--tasks", "medvqa_xl_demo_pr_en") as process:
        next(line for line in process.stderr if STARTED in line)
        found = time.perf_counter() - start, psutil.Process(process.pid).memory_info().rss
        process.kill()
    return found


def peak(arguments: str, *options: str) -> int:
    with tempfile.TemporaryDirectory() as logs:
        options += ("--tasks", "medvqa_xl", "--log_samples", "--output_path", logs)
        process = launch("hf-steered", arguments, *options)
        errors = process.stderr.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(errors)
    return usage.ru_maxrss * 1024


if __name__ == "__main__":
    settings = "do_image_splitting=False,method=none"
    real = f"pretrained={MODEL},{settings}"
    until_started("hf-steered", real)  # Builds the demo set, and warms the disk cache.
    ours, loaded = until_started("hf-steered", real)
    stock, _ = until_started("hf-multimodal", f"pretrained={MODEL},dtype=float32")
    runs = [(MODEL, 32 * limit, loaded, peak(real, f"--limit={limit}")) for limit in LIMITS]
    with tempfile.TemporaryDirectory() as folder:
        tiny = f"pretrained={save_tiny_model('idefics3', folder)},{settings}"
        _, loaded = until_started("hf-steered", tiny)
        runs.append(("Tiny, random", "A tenth", loaded, peak(tiny, "--limit=0.1")))
        runs.append(("Tiny, random", "All", loaded, peak(tiny)))
    table = [[name, rows, low / GB, high / GB, (high - low) / GB] for name, rows, low, high in runs]
    headers = ["Model", "Rows", "Loaded (GB)", "Peak (GB)", "Above the model (GB)"]
    print(tabulate(table, headers, tablefmt="github", floatfmt=".2f"))
    print(f"\nStart-up takes {ours / stock:.2f} of the stock back end's {stock:.0f} s.")
