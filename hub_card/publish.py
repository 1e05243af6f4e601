"""`medvqa-xl publish`. What goes up is written afresh from the rows, so nothing else can."""

import tempfile
from importlib.metadata import version
from pathlib import Path

from tabulate import tabulate

from dataset_builder.errors import MedVqaError
from dataset_builder.parquet import digest_rows
from dataset_builder.reviews import read_reviews
from dataset_builder.scenarios import DEMO, RESTRICTED, SCENARIOS
from hub_card.card import Build
from hub_card.folder import OUR_DATA_FILE, config_names, is_built, read_build
from hub_card.hub import Repository, files_in, upload
from hub_card.writing import reviewed_and_checked, write_folder

UNLICENSED = "vti"
STALE = ("data/*", "languages/*")
FINDINGS_SHOWN = 20


def publish(folder: Path, to: Repository, with_vti: bool, despite_faults: bool, dry: bool) -> str:
    build, notes = _publishable(folder, with_vti)
    if build.findings and not despite_faults:
        raise MedVqaError(
            "\n".join(map(str, build.findings[:FINDINGS_SHOWN]))
            + f"\nThe checks found {len(build.findings)} faults, so nothing was published. Correct "
            "them with `medvqa-xl review`, or if they are false alarms give --despite-faults."
        )
    tag = f"v{version('medvqa-xl')}-{digest_rows(build.halves.values())[:8]}"
    with tempfile.TemporaryDirectory() as staged:
        write_folder(Path(staged), build, to.id)
        listing = _listing(Path(staged), build)
        if not dry:
            upload(Path(staged), to, tag, STALE)
    outcome = f"{'Would publish' if dry else 'Published'} {tag} to {to}."
    return "\n".join([listing, "", *notes, outcome])


def _publishable(folder: Path, with_vti: bool) -> tuple[Build, list[str]]:
    if not is_built(folder):
        raise MedVqaError(f"{folder} is not a MedVQA-XL dataset. Make one with `medvqa-xl build`.")
    built = [name for name in config_names(folder) if name in SCENARIOS]
    reasons = dict.fromkeys(RESTRICTED, "it is restricted, and is never published")
    if not with_vti:
        reasons[UNLICENSED] = (
            "its images have no stated licence. If you have the right to publish them, give "
            "--i-may-publish-vti"
        )
    notes = [f"Leaves out {code}: {reasons[code]}." for code in built if code in reasons]
    scenarios = [code for code in built if code not in reasons]
    if not scenarios:
        raise MedVqaError(" ".join([*notes, "Nothing is left. Build more scenarios."]))
    withheld = [] if UNLICENSED in scenarios or scenarios[0] in DEMO else [UNLICENSED]
    build = read_build(folder, scenarios)._replace(withheld=withheld)
    return reviewed_and_checked(build, read_reviews(folder)), notes


def _listing(staged: Path, build: Build) -> str:
    licences = {SCENARIOS[item.scenario].source: item.license for item in build.items}
    rows = [
        [name, path.stat().st_size, licences[data["source"]] if data else "as the card says"]
        for name, path in files_in(staged).items()
        for data in [OUR_DATA_FILE.fullmatch(path.name)]
    ]
    return str(tabulate(rows, ["File", "Bytes", "Licence"], intfmt=","))
