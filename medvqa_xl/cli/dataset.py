"""`build` and `check`."""

import shlex
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from dataset_builder.errors import MedVqaError
from dataset_builder.items import Item
from dataset_builder.scenarios import BENCHMARK, DEMO
from medvqa_xl.cli.options import AllowRestricted, Labse, scenarios_in

app = typer.Typer()


@app.command()
def build(
    out: Annotated[Path | None, typer.Option(help="The folder.", show_default="medvqa-xl")] = None,
    scenarios: Annotated[str, typer.Option(help="Comma-separated, or demo.")] = ",".join(BENCHMARK),
    skip_unmatched: Annotated[
        bool, typer.Option("--skip-unmatched", help="Go on without items that a source lacks.")
    ] = False,
    mmxu: Annotated[Path | None, typer.Option(help="MMXU-test.jsonl, to add siu_mimic.")] = None,
    mimic: Annotated[Path | None, typer.Option(help="The folder of MIMIC-CXR-JPG.")] = None,
    labeller: Annotated[
        str | None,
        typer.Option(help="A local chat model, for siu_mimic's labels where rules fail."),
    ] = None,
    allow_restricted: AllowRestricted = False,
) -> None:
    """Download and verify the sources, and write the Hub-ready dataset folder."""
    from dataset_builder.build import Incomplete
    from hub_card.writing import build_folder

    codes = scenarios_in(scenarios)
    folder = out or Path("medvqa-xl-demo" if DEMO.keys() & codes else "medvqa-xl")
    restricted = _mimic_items(mmxu, mimic, labeller, allow_restricted)
    try:
        built = build_folder(folder, codes, skip_unmatched, restricted)
    except Incomplete as error:
        available = error.available + ["siu_mimic"] * bool(restricted)
        if not available:
            raise
        rest = ["medvqa-xl", "build", "--scenarios", ",".join(available)]
        values = {"--out": out, "--mmxu": mmxu, "--mimic": mimic, "--labeller": labeller}
        rest += [str(word) for pair in values.items() if pair[1] for word in pair]
        switches = {"--skip-unmatched": skip_unmatched, "--allow-restricted": allow_restricted}
        rest += [name for name, given in switches.items() if given]
        raise MedVqaError(f"{error}\n\nTo build the rest now: {shlex.join(rest)}") from error
    for item in built.left_out:
        print(f"Left out {item.id}: {item.reason}")
    if built.findings:
        print(f"The checks found {len(built.findings)} faults. See `medvqa-xl check {folder}`.")
    sizes = ", ".join(f"{len(rows):,} {split}" for split, rows in built.halves.items())
    print(f"Wrote {sum(map(len, built.halves.values())):,} rows ({sizes}) to {folder}")


def _mimic_items(
    mmxu: Path | None, mimic: Path | None, name: str | None, allow: bool
) -> list[Item]:
    if not (mmxu or mimic or name):
        return []
    if not (mmxu and mimic):
        raise MedVqaError("siu_mimic needs both --mmxu FILE and --mimic DIR.")
    from dataset_builder.mimic import mimic_items
    from medvqa_xl.labelling import ask_labels
    from medvqa_xl.text_models import refuse_remote, text_model

    model = text_model(name) if name else None
    if model and model.remote and not allow:
        raise refuse_remote(model.name, "--labeller")
    items = mimic_items(mmxu, mimic, partial(ask_labels, model) if model else None)
    print(f"Drew {len(items)} siu_mimic items. Which 536 the paper used is not known.")
    labels = [label for item in items for label in (item.anatomy, item.factor)]
    if left := sum(label.made_by == "default" for label in labels):
        print(
            f"{left} of their labels are 'other' by default. A chat model as --labeller can help."
        )
    return items


@app.command()
def check(
    dataset: Annotated[str, typer.Argument(help="A built folder or a Hub id.")] = "medvqa-xl",
    labse: Labse = False,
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
