"""Builds a dataset, and writes its folder."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from dataset_builder.build import collect_items, translate_items
from dataset_builder.checks import run_checks
from dataset_builder.errors import MedVqaError
from dataset_builder.files import LANGUAGE_FILE, atomic_path, lock_for
from dataset_builder.items import SPLITS, Item, LeftOut
from dataset_builder.languages import BUNDLED, get_language
from dataset_builder.parquet import digest_rows, write_rows
from dataset_builder.reviews import Review, apply_reviews, read_reviews
from dataset_builder.scenarios import DEMO, SCENARIOS
from hub_card.card import Build, render_card
from hub_card.configs import DataFiles
from hub_card.folder import CARD, OUR_DATA_FILE, is_built
from hub_card.notes import LABELS, NOTES, write_labels, write_notes


def build_folder(
    folder: Path,
    scenarios: Iterable[str],
    skip_unmatched: bool = False,
    restricted: Sequence[Item] = (),
) -> Build:
    """Reviews that the folder holds are applied again."""
    given = {item.scenario for item in restricted}
    scenarios = {*scenarios, *given}
    if not scenarios or 0 < len(scenarios & DEMO.keys()) < len(scenarios):
        raise MedVqaError("Name at least one scenario, and do not mix real and demo scenarios.")
    if (folder / CARD).exists() and not is_built(folder):
        raise MedVqaError(f"{folder} holds a {CARD} that is not our card. Choose another --out.")
    items, left_out = collect_items(scenarios - given, skip_unmatched)
    items += restricted
    build = Build(items, left_out, translate_items(items), [])
    try:
        with lock_for(folder):
            build = reviewed_and_checked(build, read_reviews(folder))
            write_folder(folder, build)
    except OSError as error:
        raise MedVqaError(f"Cannot write to {folder}: {error}. Choose another --out.") from error
    return build


def reviewed_and_checked(build: Build, reviews: list[Review]) -> Build:
    halves = apply_reviews(build.halves, reviews)
    kept = {row["id"] for rows in halves.values() for row in rows}
    items = [item for item in build.items if item.id in kept]
    parts = {(item.scenario, item.split) for item in build.items}
    for scenario, split in parts - {(item.scenario, item.split) for item in items}:
        raise MedVqaError(f"The reviews discard all of {scenario}'s {split} half. Keep an item.")
    discarded = [
        LeftOut(item.id, "discarded in review", unmatched=False)
        for item in build.items
        if item.id not in kept
    ]
    return Build(items, build.left_out + discarded, halves, run_checks(halves), build.withheld)


def write_folder(folder: Path, build: Build, name: str = "") -> None:
    """Data files are named for their content, so replacing the card switches builds at once."""
    items, halves = build.items, build.halves
    files: DataFiles = {}
    for source in dict.fromkeys(SCENARIOS[item.scenario].source for item in items):
        for split in SPLITS:
            rows = [row for row in halves[split] if SCENARIOS[row["scenario"]].source == source]
            files[source, split] = f"data/{source}-{split}-{digest_rows(rows)}.parquet"
            with atomic_path(folder / files[source, split]) as draft:
                write_rows(rows, draft)
    # Whoever gets the dataset needs an added language's prompts and answer words.
    for code in {row["language"] for rows in halves.values() for row in rows} - BUNDLED.keys():
        with atomic_path(folder / "languages" / code / LANGUAGE_FILE) as draft:
            draft.write_bytes((get_language(code).folder / LANGUAGE_FILE).read_bytes())
    with (
        atomic_path(folder / LABELS) as labels,
        atomic_path(folder / NOTES) as notes,
        atomic_path(folder / CARD) as card,
    ):
        write_labels(items, labels)
        write_notes(items, build.left_out, notes)
        card.write_bytes(render_card(build, files, name).encode())
    for path in folder.glob("data/*"):
        if OUR_DATA_FILE.fullmatch(path.name) and f"data/{path.name}" not in files.values():
            path.unlink(missing_ok=True)
