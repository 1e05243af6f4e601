"""`medvqa_xl.load`."""

from typing import Any

from dataset_builder.errors import MedVqaError
from dataset_builder.items import SPLITS
from dataset_builder.scenarios import BENCHMARK, DEMO, SCENARIOS, same_source


def load(config: str = "all", split: str | None = None) -> Any:
    """What `load_dataset("medvqa-xl", config, split=split)` gives, from any working folder.

    It reads `MEDVQA_XL_DATASET`, else `./medvqa-xl`, else builds in the cache on first use.
    """
    from datasets import load_dataset

    from dataset_builder.languages import LANGUAGES
    from hub_card.folder import config_names
    from lmeval_tasks.dataset import locate, missing_config

    needs = dict.fromkeys(["all", *LANGUAGES], list(BENCHMARK)) | {"demo": list(DEMO)}
    needs |= {code: same_source(code) for code in SCENARIOS}
    if config not in needs:
        raise MedVqaError(f"Unknown config {config!r}. Choose from: {', '.join(needs)}.")
    if split is not None and split not in SPLITS:
        raise MedVqaError(f"Unknown split {split!r}. Choose from: {', '.join(SPLITS)}.")
    location, folder = locate(needs[config])
    if config not in config_names(folder):
        raise missing_config(location, config)
    return load_dataset(str(folder), config, split=split)
