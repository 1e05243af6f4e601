"""`prompts`, `score` and `report`."""

from pathlib import Path
from typing import Annotated

import typer

from dataset_builder.errors import MedVqaError
from dataset_builder.scenarios import RESTRICTED, restricted_error
from medvqa_xl.cli.options import (
    AllowRestricted,
    Languages,
    Scenarios,
    languages_in,
    scenarios_in,
)

app = typer.Typer()


@app.command()
def prompts(
    out: Annotated[Path, typer.Option(help="The folder to write to.")] = Path("prompts"),
    scenarios: Scenarios = None,
    languages: Languages = None,
    allow_restricted: AllowRestricted = False,
) -> None:
    """Export the test prompts and their images, for a model that runs elsewhere."""
    from medvqa_xl.elsewhere.prompts import export_prompts

    codes = scenarios_in(scenarios)
    if (restricted := RESTRICTED.keys() & codes) and not allow_restricted:
        local = "lm_eval --model hf-steered"
        raise restricted_error(restricted.pop(), "a model elsewhere", local, "--allow-restricted")
    if not (codes and (chosen := languages_in(languages, codes))):
        raise MedVqaError("Name a scenario and a language.")
    print(export_prompts(out, codes, chosen))


@app.command()
def score(
    file: Annotated[Path, typer.Argument(help="CSV, xlsx or JSON Lines: id, language, reply.")],
    out: Annotated[Path, typer.Option(help="The folder, for `report`.")] = Path("results"),
    model: Annotated[str | None, typer.Option(help="Its name.", show_default="the file's")] = None,
    run: Annotated[str, typer.Option(help="Any other is compared with baseline.")] = "baseline",
    partial: Annotated[
        bool, typer.Option("--partial", help="Score a task though some of its ids are missing.")
    ] = False,
) -> None:
    """Score replies that were made elsewhere."""
    from medvqa_xl.elsewhere.score import score_file

    print(score_file(file, out, model or file.stem, run.lower(), partial))


@app.command()
def report(
    paths: Annotated[
        list[Path],
        typer.Argument(help="Study folders, output of lm_eval or score, or CSV accuracy tables."),
    ],
    out: Annotated[Path, typer.Option(help="The folder to write to.")] = Path("report"),
) -> None:
    """Write gaps, gains and their statistics as a web page, JSON, CSV and LaTeX."""
    from medvqa_xl.report import write_report

    print(write_report(paths, out))
