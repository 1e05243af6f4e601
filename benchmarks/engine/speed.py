"""Times hf-steered, steering on, against the stock hf-multimodal on the same requests."""

import argparse
import copy
import logging
from dataclasses import replace
from typing import Any

from floor import floor_seconds, now
from lm_eval.models.hf_vlms import HFMultimodalLM
from samples import MODEL, as_dataset, one_question_an_image, typical_groups
from tabulate import tabulate
from timing import set_best_batch_size, timed

from dataset_builder.items import Item
from dataset_builder.languages import ENGLISH, LANGUAGES
from lmeval_tasks import read_answer
from lmeval_tasks.generate_yaml import task_name
from lmeval_tasks.task import doc_to_image
from steering.calibration import cache_path, calibrate, origin_of
from steering.harness import SteeredModel
from steering.requests import read_request
from steering.vector_files import Cell

SINGLE = "single"  # PR in English alone, one question an image: nothing to share.
SMALL_BATCH_TOKENS = 1024


def compare(
    ours: Any, stock: Any, items: list[Item], languages: list[str], sizes: list[int]
) -> dict:
    scenario = items[0].scenario
    tasks = [task_name(scenario, language) for language in languages]
    with as_dataset(items):
        ours.method = "none"
        unsteered = timed(ours, tasks)
        cells = [Cell(scenario, code) for code in languages if code != ENGLISH]
        for cell in cells:
            cache_path(cell, origin_of(ours.model, cell)).unlink(missing_ok=True)
        start = now()
        calibrate(ours.engine, cells)
        calibration = now() - start
        ours.method = "xlrepe"
        steered = timed(ours, tasks)
        if sizes:
            set_best_batch_size(stock, list(map(_for_stock, steered.requests)), sizes)
        theirs = timed(stock, tasks)
        flips = {} if ours.device.type == "cpu" else {"Flips": _flips(ours, tasks, steered)}

    requests = [read_request(ours.model, request) for request in steered.requests]
    work = (
        [request.question.prompt for request in requests],
        steered.replies,
        requests[0].settings.max_tokens,
    )
    floors = [floor_seconds(ours.model, each, *work) for each in (stock.model, ours.model.network)]
    same = sum(a == b for a, b in zip(unsteered.replies, theirs.replies, strict=True))
    return {
        "Images": len({image for prompt in work[0] for image in prompt.images}),
        "Same replies": f"{same} of {len(requests)}",
        "Stock batch": stock.batch_size,
        "Faster by": f"{theirs.seconds / steered.seconds:.1f}×",
        "Of floor": f"{steered.seconds / floors[0]:.2f}",
        "Of tuned floor": f"{steered.seconds / floors[1]:.2f}",
        "Calibration": f"{calibration / steered.seconds:.2f}" if len(languages) > 1 else "",
    } | flips


def _for_stock(request: Any) -> Any:
    text, settings, _ = request.args
    return replace(request, arguments=(text, settings, {"visual": doc_to_image(request.doc)}))


def _flips(ours: Any, tasks: list[str], first: Any) -> int:
    """How many answers change with the batch size, through rounding in half precision."""
    small = copy.copy(ours)
    small.engine = type(ours.engine)(ours.model, SMALL_BATCH_TOKENS)
    return sum(
        len({read_answer(each, request.doc["options"], request.doc["language"]) for each in pair})
        > 1
        for request, *pair in zip(
            first.requests, first.replies, timed(small, tasks).replies, strict=True
        )
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default=MODEL)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--dtype", default="float32")
    parser.add_argument("--one-tile", action="store_true", help="do_image_splitting=False")
    parser.add_argument("--scenarios", nargs="+", default=["pr", "aar", "siu", "vti", SINGLE])
    parser.add_argument("--groups", type=int, default=4, help="image groups a scenario")
    parser.add_argument("--most-images", type=float, default="inf", help="shown in one language")
    parser.add_argument("--batch-sizes", type=int, nargs="+", default=[1, 8])
    parser.add_argument("--probe-once", action="store_true", help="keep the first stock batch size")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()

    logging.getLogger("lm_eval").setLevel(logging.ERROR)
    tiling = {"do_image_splitting": False} if args.one_tile else {}
    ours = SteeredModel(args.model, device=args.device, dtype=args.dtype, **tiling)
    stock = HFMultimodalLM(args.model, device=args.device, dtype=args.dtype)
    vars(stock.processor.image_processor).update(tiling)
    table = []
    for name in args.scenarios:
        if name == SINGLE:
            work = one_question_an_image("pr", 2 * args.groups, args.seed), [ENGLISH]
        else:
            work = typical_groups(name, args.groups, args.seed, args.most_images), list(LANGUAGES)
        sizes = [] if table and args.probe_once else args.batch_sizes
        table.append({"Scenario": name} | compare(ours, stock, *work, sizes))
        logging.warning(table[-1])
    print(f"\n{args.model}, {'one tile' if args.one_tile else 'default tiles'}, {args.dtype}\n")
    print(tabulate(table, "keys", tablefmt="github", disable_numparse=True))


if __name__ == "__main__":
    main()
