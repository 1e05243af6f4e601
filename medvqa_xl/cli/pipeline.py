"""`translate`, `review` and `publish`."""

from pathlib import Path
from typing import Annotated

import typer

from dataset_builder.errors import MedVqaError
from dataset_builder.languages import ENGLISH, get_language
from dataset_builder.scenarios import BENCHMARK, RESTRICTED, SCENARIOS
from medvqa_xl.cli.options import AllowRestricted, DryRun, Labse, Scenarios, scenarios_in

app = typer.Typer()
review = typer.Typer(help="Have people review translations in a spreadsheet.", no_args_is_help=True)
app.add_typer(review, name="review")

LanguageCode = Annotated[str, typer.Option(help="Its code, such as th.")]
Dataset = Annotated[Path, typer.Argument(help="A built folder.")]
HubId = Annotated[str, typer.Argument(help="NAMESPACE/NAME on the Hugging Face Hub.")]
Public = Annotated[bool, typer.Option("--public", help="Otherwise it is private.")]


@app.command()
def translate(
    language: LanguageCode,
    scenarios: Annotated[
        str | None, typer.Option(help="Comma-separated.", show_default="all four, or --mmxu's")
    ] = None,
    draft: Annotated[str, typer.Option(help="google, or a local model.")] = "google",
    refine: Annotated[
        str, typer.Option(help="A Claude model, a local chat model, or none.")
    ] = "claude-sonnet-5-6",
    mmxu: Annotated[Path | None, typer.Option(help="MMXU-test.jsonl, for siu_mimic.")] = None,
    redo: Annotated[
        bool, typer.Option("--redo", help="Also replace the translations that the package has.")
    ] = False,
    allow_restricted: AllowRestricted = False,
    dry_run: DryRun = False,
) -> None:
    """Draft and refine the translations that a language lacks."""
    from medvqa_xl.text_models import text_model
    from medvqa_xl.translating import run
    from medvqa_xl.translating.google import Google
    from medvqa_xl.translating.steps import Steps

    target = get_language(language.lower())
    if target.code == ENGLISH:
        raise MedVqaError("English is the source. Name another --language.")
    drafter = Google(target) if draft.lower() == "google" else text_model(draft)
    steps = Steps(target, drafter, None if refine.lower() == "none" else text_model(refine))
    codes = scenarios_in(scenarios or ("" if mmxu else ",".join(BENCHMARK)))
    print(run.translate(steps, run.texts_of(codes, mmxu), redo, allow_restricted, dry_run))


@review.command()
def export(
    dataset: Annotated[str, typer.Argument(help="A built folder or a Hub id.")],
    language: LanguageCode,
    out: Annotated[Path, typer.Option(help="A new .xlsx or .csv file.")],
    scenarios: Scenarios = None,
    labse: Labse = False,
) -> None:
    """Write a sheet of one language's translations, with the doubtful ones first."""
    from hub_card.folder import config_names, read_folder
    from lmeval_tasks.dataset import fetch
    from medvqa_xl.labse import load_labse
    from medvqa_xl.reviewing.export import export_sheet

    target, folder = get_language(language.lower()), fetch(dataset)[1]
    public = [name for name in config_names(folder) if name in SCENARIOS.keys() - RESTRICTED]
    if not (codes := scenarios_in(scenarios) if scenarios else public):
        raise MedVqaError("Restricted rows are exported only if named: --scenarios siu_mimic.")
    embed = load_labse() if labse else None
    print(export_sheet(read_folder(folder, codes), codes, target, out, embed))


@review.command("import")
def import_(
    dataset: Dataset,
    files: Annotated[list[Path], typer.Argument(help="Filled sheets: xlsx or CSV.")],
    reviewer: Annotated[str, typer.Option(help="For rows that name none.")] = "",
    overrule: Annotated[
        bool, typer.Option("--overrule", help="Replace another reviewer's earlier approval.")
    ] = False,
) -> None:
    """Apply approvals, corrections and discards, and record who made them."""
    from medvqa_xl.reviewing.importing import import_sheets

    print(import_sheets(dataset, files, reviewer, overrule))


@app.command()
def publish(
    dataset: Dataset,
    repository: HubId,
    public: Public = False,
    with_vti: Annotated[
        bool, typer.Option("--i-may-publish-vti", help="You have the right to publish its images.")
    ] = False,
    despite_faults: Annotated[
        bool, typer.Option("--despite-faults", help="Go on although the checks find faults.")
    ] = False,
    dry_run: DryRun = False,
) -> None:
    """Check a dataset, upload it to the Hub and tag its version."""
    from hub_card import publish
    from hub_card.hub import Repository

    to = Repository(repository, "dataset", public)
    print(publish.publish(dataset, to, with_vti, despite_faults, dry_run))


@app.command()
def publish_vectors(
    file: Annotated[Path, typer.Argument(help="From calibrate --out, or a study's.")],
    repository: HubId,
    public: Public = False,
    dry_run: DryRun = False,
) -> None:
    """Upload steering vectors, for vectors=NAMESPACE/NAME."""
    from hub_card.hub import Repository
    from steering import hub_vectors

    print(hub_vectors.publish_vectors(file, Repository(repository, "model", public), dry_run))
