"""What a study was asked to do, checked before any model is loaded."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from dataset_builder.errors import MedVqaError
from dataset_builder.languages import ENGLISH
from lmeval_tasks.scoring import MAX_GEN_TOKS

Criterion = Literal["accuracy", "agreement"]
# The paper's ablations run at its setting. The other methods run at the tuned one.
ABLATIONS = ("language", "medical")
EXTRAS = (
    *ABLATIONS,
    *("random", "wrong-language", "ridge", "self-translate", "no-image", "other-image"),
)
VECTORS = "vectors.safetensors"
MOST_SETTINGS = 2000


@dataclass(frozen=True)
class Plan:
    out: Path
    model_args: dict[str, Any]
    scenarios: list[str]
    targets: list[str]  # The languages besides English.
    extras: tuple[str, ...] = EXTRAS
    criterion: Criterion = "accuracy"
    layers: tuple[int, ...] = ()
    strengths: tuple[float, ...] = ()
    calibration_items: int | None = None
    tuning_items: int | None = None
    limit: int | None = None
    max_gen_toks: int = MAX_GEN_TOKS
    device: str | None = None

    def __post_init__(self) -> None:
        if not self.targets or not self.scenarios:
            raise MedVqaError("Name a scenario and a language other than English.")
        if unknown := sorted(set(self.extras) - set(EXTRAS)):
            raise MedVqaError(
                f"Unknown method: {', '.join(unknown)}. The baseline, fixed and tuned settings "
                f"always run. Add any of {', '.join(EXTRAS)}, or give --methods none."
            )
        if chosen := sorted(self.model_args.keys() & {"method", "vectors"}):
            raise MedVqaError(f"A study makes its own {chosen[0]}=. Leave it out of --model_args.")
        if not all(math.isfinite(strength) and strength > 0 for strength in self.strengths):
            raise MedVqaError("--strengths must be numbers above 0, such as 0.1,0.5.")
        if max(len(self.layers), 1) * max(len(self.strengths), 1) > MOST_SETTINGS:
            raise MedVqaError(f"Give at most {MOST_SETTINGS} pairs of --layers and --strengths.")
        if "," in str(self.out.resolve()):
            raise MedVqaError("lm_eval cannot read a path with a comma. Choose another --out.")

    @property
    def languages(self) -> list[str]:
        return [ENGLISH, *self.targets]
