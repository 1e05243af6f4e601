"""Options that several commands take."""

from typing import Annotated

import typer

from dataset_builder.languages import get_language
from dataset_builder.scenarios import DEMO, get_scenario

Scenarios = Annotated[
    str | None,
    typer.Option(help="Comma-separated, or demo.", show_default="those built, but not siu_mimic"),
]
Languages = Annotated[str | None, typer.Option(help="Comma-separated.", show_default="those built")]
Labse = Annotated[bool, typer.Option("--labse", help="Also compare meanings, with a 1.9 GB model.")]
AllowRestricted = Annotated[
    bool, typer.Option("--allow-restricted", help="MIMIC-CXR's terms allow where its rows will go.")
]
DryRun = Annotated[
    bool, typer.Option("--dry-run", help="Say what would be sent, and send nothing.")
]


def names(listed: str) -> list[str]:
    return list(dict.fromkeys(listed.lower().replace(",", " ").split()))


def scenarios_in(listed: str | None) -> list[str]:
    if listed is None:
        from lmeval_tasks.dataset import built_scenarios

        return built_scenarios()
    codes = [code for name in names(listed) for code in (DEMO if name == "demo" else [name])]
    return [get_scenario(code).code for code in dict.fromkeys(codes)]


def languages_in(listed: str | None, scenarios: list[str]) -> list[str]:
    if listed is None:
        from lmeval_tasks.dataset import built_languages

        return built_languages(scenarios)
    return [get_language(code).code for code in names(listed)]
