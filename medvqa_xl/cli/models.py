"""`calibrate`, `study` and `demo`."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, TypeVar

import typer

from dataset_builder.errors import MedVqaError
from dataset_builder.languages import ENGLISH
from lmeval_tasks.scoring import MAX_GEN_TOKS
from medvqa_xl.cli.options import Languages, Scenarios, languages_in, names, scenarios_in
from medvqa_xl.study.plan import EXTRAS, Criterion, Plan

T = TypeVar("T")
app = typer.Typer()

ModelArgs = Annotated[
    str,
    typer.Option(
        "--model-args",
        "--model_args",
        help="As for lm_eval --model hf-steered: pretrained=ID, then layer= and image settings.",
    ),
]
Device = Annotated[str | None, typer.Option(show_default="a GPU if there is one")]
DEMO_MODEL = "pretrained=HuggingFaceTB/SmolVLM-256M-Instruct,do_image_splitting=False"


def _scenarios_and_targets(
    scenarios: str | None, languages: str | None
) -> tuple[list[str], list[str]]:
    codes = scenarios_in(scenarios)
    return codes, [code for code in languages_in(languages, codes) if code != ENGLISH]


def _numbers(kind: Callable[[str], T], listed: str, option: str) -> tuple[T, ...]:
    try:
        return tuple(map(kind, names(listed)))
    except ValueError as error:
        raise MedVqaError(f"{option} takes numbers, separated by commas: {error}.") from error


@app.command()
def calibrate(
    model_args: ModelArgs,
    scenarios: Scenarios = None,
    languages: Languages = None,
    out: Annotated[Path | None, typer.Option(help="Also write a file for vectors=.")] = None,
    device: Device = None,
) -> None:
    """Make and cache steering vectors now, which hf-steered would otherwise do on first use."""
    codes, targets = _scenarios_and_targets(scenarios, languages)
    if not targets or not codes:
        raise MedVqaError(
            "Name a scenario and a language other than English, which is never steered."
        )

    from steering import calibration
    from steering.harness import SteeredModel
    from steering.vector_files import Cell, save_vectors

    engine = SteeredModel.create_from_arg_string(model_args, {"device": device}).engine
    cells = calibration.calibrate(engine, [Cell(code, each) for code in codes for each in targets])
    print(
        f"Cached layer {engine.model.layer} vectors for {', '.join(codes)} in {', '.join(targets)}"
    )
    if out:
        save_vectors(cells, out)
        print(f"Wrote {out}")


@app.command()
def study(
    model: Annotated[str, typer.Option(help="A Hub id or a folder.")],
    out: Annotated[Path, typer.Option(help="The study's folder. Name it again to resume.")],
    model_args: Annotated[
        str,
        typer.Option(
            "--model-args",
            "--model_args",
            help="As for hf-steered. layer= and strength= give the fixed setting.",
        ),
    ] = "",
    scenarios: Scenarios = None,
    languages: Languages = None,
    methods: Annotated[
        str, typer.Option(help="Besides baseline, fixed and tuned. Comma-separated, or none.")
    ] = ",".join(EXTRAS),
    criterion: Annotated[Criterion, typer.Option(help="What tuning maximises.")] = "accuracy",
    layers: Annotated[str, typer.Option(help="To try.", show_default="the whole depth")] = "",
    strengths: Annotated[str, typer.Option(help="To try.", show_default="0.06 to 1")] = "",
    calibration_items: Annotated[
        int | None, typer.Option(min=1, help="Items to make vectors from.", show_default="all")
    ] = None,
    tuning_items: Annotated[
        int | None, typer.Option(min=1, help="Items to try the settings on.", show_default="all")
    ] = None,
    limit: Annotated[int | None, typer.Option(min=1, help="Items of each half.")] = None,
    max_gen_toks: Annotated[int, typer.Option(min=1, help="Tokens of a reply.")] = MAX_GEN_TOKS,
    device: Device = None,
) -> None:
    """Calibrate, tune, test every method and write the report."""
    from lm_eval.utils import simple_parse_args_string

    plan = Plan(
        out.expanduser(),
        simple_parse_args_string(model_args) | {"pretrained": model},
        *_scenarios_and_targets(scenarios, languages),
        tuple(name for name in names(methods) if name != "none"),
        criterion,
        _numbers(int, layers, "--layers"),
        _numbers(float, strengths, "--strengths"),
        calibration_items,
        tuning_items,
        limit,
        max_gen_toks,
        device,
    )
    from medvqa_xl.study.run import run_study

    print(run_study(plan))


@app.command()
def demo(
    model_args: ModelArgs = DEMO_MODEL,
    out: Annotated[Path, typer.Option(help="The report's folder.")] = Path("demo-report"),
) -> None:
    """Run a small study of a small model on drawn images, and write its report."""
    from medvqa_xl.demo import run_demo

    print(run_demo(model_args, out))
