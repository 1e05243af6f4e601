"""The `medvqa-xl` command. Heavy libraries are imported by the commands that need them."""

import shlex
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, TypeVar

import typer

from dataset_builder.errors import MedVqaError
from dataset_builder.languages import ENGLISH, LANGUAGES, get_language
from dataset_builder.scenarios import BENCHMARK, DEMO, get_scenario
from lmeval_tasks.scoring import MAX_GEN_TOKS
from medvqa_xl.study.plan import EXTRAS, Criterion, Plan

T = TypeVar("T")
app = typer.Typer(
    help="Build the MedVQA-XL benchmark, study a model and report on it. See also lm_eval.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)

ModelArgs = Annotated[
    str,
    typer.Option(
        "--model-args",
        "--model_args",
        help="As for lm_eval --model hf-steered: pretrained=ID, then layer= and image settings.",
    ),
]
Scenarios = Annotated[
    str | None, typer.Option(help="Comma-separated.", show_default="all that are built")
]
Languages = Annotated[str, typer.Option(help="Comma-separated.")]
Device = Annotated[str | None, typer.Option(show_default="a GPU if there is one")]
ALL_LANGUAGES = ",".join(LANGUAGES)
DEMO_MODEL = "pretrained=HuggingFaceTB/SmolVLM-256M-Instruct,do_image_splitting=False"


def _names(listed: str) -> list[str]:
    return list(dict.fromkeys(listed.lower().replace(",", " ").split()))


def _targets(listed: str) -> list[str]:
    return [get_language(code).code for code in _names(listed) if code != ENGLISH]


def _numbers(kind: Callable[[str], T], listed: str, option: str) -> tuple[T, ...]:
    try:
        return tuple(map(kind, _names(listed)))
    except ValueError as error:
        raise MedVqaError(f"{option} takes numbers, separated by commas: {error}.") from error


def _scenarios(listed: str | None) -> list[str]:
    if listed is None:
        from lmeval_tasks.dataset import built_scenarios

        return built_scenarios()
    names = [code for name in _names(listed) for code in (DEMO if name == "demo" else [name])]
    return [get_scenario(name).code for name in names]


@app.command()
def build(
    out: Annotated[Path | None, typer.Option(help="The folder.", show_default="medvqa-xl")] = None,
    scenarios: Annotated[str, typer.Option(help="Comma-separated, or demo.")] = ",".join(BENCHMARK),
    skip_unmatched: Annotated[
        bool, typer.Option("--skip-unmatched", help="Go on without items that a source lacks.")
    ] = False,
) -> None:
    """Download and verify the sources, and write the Hub-ready dataset folder."""
    from dataset_builder.build import Incomplete
    from hub_card.folder import build_folder

    codes = _scenarios(scenarios)
    folder = out or Path("medvqa-xl-demo" if DEMO.keys() & codes else "medvqa-xl")
    try:
        _, left_out, halves, findings = build_folder(folder, codes, skip_unmatched)
    except Incomplete as error:
        if not error.available:
            raise
        rest = ["medvqa-xl", "build", "--scenarios", ",".join(error.available)]
        rest += ["--out", str(out)] if out else []
        rest += ["--skip-unmatched"] if skip_unmatched else []
        raise MedVqaError(f"{error}\n\nTo build the rest now: {shlex.join(rest)}") from error
    for item in left_out:
        print(f"Left out {item.id}: {item.reason}")
    if findings:
        print(f"The checks found {len(findings)} faults. See `medvqa-xl check {folder}`.")
    sizes = ", ".join(f"{len(rows):,} {split}" for split, rows in halves.items())
    print(f"Wrote {sum(map(len, halves.values())):,} rows ({sizes}) to {folder}")


@app.command()
def check(
    dataset: Annotated[str, typer.Argument(help="A built folder or a Hub id.")] = "medvqa-xl",
    labse: Annotated[
        bool, typer.Option("--labse", help="Also compare meanings, with a 1.9 GB model.")
    ] = False,
) -> None:
    """Audit a dataset from its rows alone. Exits with 1 if it finds a fault."""
    from dataset_builder.checks import run_checks
    from hub_card.folder import read_folder
    from lmeval_tasks.dataset import fetch
    from medvqa_xl.labse import load_labse

    halves = read_folder(fetch(dataset)[1])
    findings = run_checks(halves, load_labse() if labse else None)
    for finding in findings:
        print(finding)
    scope = "rules and LaBSE" if labse else "rules; add --labse to compare meanings too"
    print(f"{len(findings)} faults in {sum(map(len, halves.values())):,} rows ({scope})")
    raise typer.Exit(1 if findings else 0)


@app.command()
def calibrate(
    model_args: ModelArgs,
    scenarios: Scenarios = None,
    languages: Languages = ALL_LANGUAGES,
    out: Annotated[Path | None, typer.Option(help="Also write a file for vectors=.")] = None,
    device: Device = None,
) -> None:
    """Make and cache steering vectors now, which hf-steered would otherwise do on first use."""
    targets, codes = _targets(languages), _scenarios(scenarios)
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
    languages: Languages = ALL_LANGUAGES,
    methods: Annotated[
        str, typer.Option(help="Besides baseline, fixed and tuned. Comma-separated, or none.")
    ] = ",".join(EXTRAS),
    criterion: Annotated[Criterion, typer.Option(help="What tuning maximises.")] = "accuracy",
    layers: Annotated[str, typer.Option(help="To try.", show_default="the whole depth")] = "",
    strengths: Annotated[str, typer.Option(help="To try.", show_default="0.06 to 1")] = "",
    limit: Annotated[int | None, typer.Option(min=1, help="Items of each half.")] = None,
    max_gen_toks: Annotated[int, typer.Option(min=1, help="Tokens of a reply.")] = MAX_GEN_TOKS,
    device: Device = None,
) -> None:
    """Calibrate, tune, test every method and write the report."""
    from lm_eval.utils import simple_parse_args_string

    plan = Plan(
        out.expanduser(),
        simple_parse_args_string(model_args) | {"pretrained": model},
        _scenarios(scenarios),
        _targets(languages),
        tuple(name for name in _names(methods) if name != "none"),
        criterion,
        _numbers(int, layers, "--layers"),
        _numbers(float, strengths, "--strengths"),
        limit,
        max_gen_toks,
        device,
    )
    from medvqa_xl.study.run import run_study

    print(run_study(plan))


@app.command()
def report(
    paths: Annotated[
        list[Path], typer.Argument(help="Study folders, lm_eval output, or CSV accuracy tables.")
    ],
    out: Annotated[Path, typer.Option(help="The folder to write to.")] = Path("report"),
) -> None:
    """Write gaps, gains and their statistics as a web page, JSON, CSV and LaTeX."""
    from medvqa_xl.report import write_report

    print(write_report(paths, out))


@app.command()
def demo(
    model_args: ModelArgs = DEMO_MODEL,
    out: Annotated[Path, typer.Option(help="The report's folder.")] = Path("demo-report"),
) -> None:
    """Run a small study of a small model on drawn images, and write its report."""
    from medvqa_xl.demo import run_demo

    print(run_demo(model_args, out))


def main() -> None:
    try:
        app()
    except MedVqaError as error:
        sys.exit(f"Error: {error}")
