"""Makes the `siu_mimic` items from MMXU's entries: their films, and their labels."""

import io
from collections import Counter
from collections.abc import Callable
from functools import cache
from pathlib import Path

import PIL.Image
import yaml
from tqdm import tqdm

from dataset_builder.errors import MedVqaError
from dataset_builder.files import DATA, atomic_path, cache_folder
from dataset_builder.items import CALIBRATION, MIN_CALIBRATION_ITEMS, ImageFile, Item, Label, Text
from dataset_builder.labels import matching_rules
from dataset_builder.pixels import UNREADABLE
from dataset_builder.sources.mmxu import Entry, draw

SCENARIO, OTHER = "siu_mimic", "other"
MOST_FILM_BYTES = 20_000_000
# (texts, the factor's name, its values) -> a value for each text, or None where it cannot say.
Labeller = Callable[[list[Text], str, list[str]], list[str | None]]


def mimic_items(mmxu: Path, mimic: Path, labeller: Labeller | None) -> list[Item]:
    drawn = [(split, entry) for split, entries in draw(mmxu).items() for entry in entries]
    films = _read_films(mimic, {film for _, entry in drawn for film in entry.films})
    anatomy, pathology = (_labels(drawn, factor, labeller) for factor in ("anatomy", "pathology"))
    items = [
        Item(
            id=f"{SCENARIO}-{entry.id}",
            scenario=SCENARIO,
            split=split,
            images=tuple(films[film] for film in entry.films),
            text=entry.text,
            answer=entry.answer,
            group=f"mimic-{entry.patient}",
            anatomy=anatomy[entry.text],
            factor=pathology[entry.text],
            source="MMXU",
            license="other",
            flags=("duplicate-options",) if _has_duplicates(entry.text) else (),
        )
        for split, entry in drawn
    ]
    return sorted(items, key=lambda item: (item.group, item.id))


def _has_duplicates(text: Text) -> bool:
    return len({option.casefold().rstrip(".") for option in text.options}) < len(text.options)


def _read_films(mimic: Path, names: set[str]) -> dict[str, ImageFile]:
    root = mimic.parent if mimic.name == "files" else mimic
    if missing := sorted(name for name in names if not (root / name).is_file()):
        with atomic_path(listing := cache_folder("sources") / "missing-films.txt") as draft:
            draft.write_text("\n".join(missing) + "\n")
        raise MedVqaError(
            f"{len(missing):,} of the {len(names):,} films are not in {root}, such as "
            f"{missing[0]}. Give --mimic the MIMIC-CXR-JPG folder that holds files/, or download "
            f"those that {listing} lists."
        )
    return {name: _read_film(root / name) for name in tqdm(sorted(names), "Films", delay=2)}


def _read_film(path: Path) -> ImageFile:
    try:
        if path.stat().st_size > MOST_FILM_BYTES:
            raise ValueError(f"it is over {MOST_FILM_BYTES // 10**6} MB")
        with PIL.Image.open(io.BytesIO(content := path.read_bytes())) as image:
            image.draft(None, (1, 1))  # An eighth of the size shows damage as well.
            image.load()
    except UNREADABLE as error:
        raise MedVqaError(f"{path} is not a whole film ({error}). Download it again.") from error
    return ImageFile(bytes=content, path=path.name)


@cache
def _rules() -> dict[str, dict[str, str]]:
    return dict(yaml.safe_load((DATA / "mmxu-rules.yaml").read_bytes()))


def _labels(
    drawn: list[tuple[str, Entry]], factor: str, labeller: Labeller | None
) -> dict[Text, Label]:
    rules, labels = _rules()[factor], {}
    for text in (entry.text for _, entry in drawn):
        found = matching_rules(rules, text.question) or matching_rules(
            rules, "\n".join(text.options)
        )
        labels[text] = Label(found[0], "rule") if len(found) == 1 else Label(OTHER, "default")
    if labeller and (left := [text for text, label in labels.items() if label.made_by != "rule"]):
        answers = zip(left, labeller(left, factor, [*rules, OTHER]), strict=True)
        labels |= {text: Label(value, "model") for text, value in answers if value}

    # A vector from very few items is noise, so rare values merge.
    counts = Counter(labels[entry.text].value for split, entry in drawn if split == CALIBRATION)
    kept = [v for v, count in counts.most_common() if count >= MIN_CALIBRATION_ITEMS and v != OTHER]
    merged = counts.total() - sum(counts[value] for value in kept)
    if kept and merged < MIN_CALIBRATION_ITEMS and any(v not in kept for v, _ in labels.values()):
        kept.pop()
    return {
        text: label if label.value in kept else label._replace(value=OTHER)
        for text, label in labels.items()
    }
