"""The table of scenarios."""

from dataclasses import dataclass, replace

from dataset_builder.errors import MedVqaError


@dataclass(frozen=True)
class Scenario:
    code: str
    name: str
    factor: str  # What the `factor` column holds.
    source: str  # A module of `dataset_builder.sources`, with "-" for "_".


_FOUR = [
    Scenario("pr", "Perceptual Recognition", "pathology", "vqa-rad"),
    Scenario("aar", "Attribute-Aware Recognition", "radiological attribute", "vqa-rad"),
    Scenario("siu", "Sequential Images Understanding", "finding", "ralo"),
    Scenario("vti", "Vision-Text Integrated Reasoning", "clinical context type", "worldmedqa"),
]
BENCHMARK = {scenario.code: scenario for scenario in _FOUR}
# Codes of their own keep drawn items, and vectors made from them, apart from real ones.
DEMO = {
    f"demo_{each.code}": replace(
        each, code=f"demo_{each.code}", name=f"{each.name} (synthetic)", source="demo"
    )
    for each in _FOUR
}
# Their sources' terms forbid sharing them, also with an online service.
RESTRICTED = {
    "siu_mimic": Scenario(
        "siu_mimic", "Sequential Images Understanding (MIMIC)", "pathology", "mmxu"
    )
}
SCENARIOS = BENCHMARK | RESTRICTED | DEMO


def get_scenario(code: str) -> Scenario:
    if code not in SCENARIOS:
        raise MedVqaError(f"Unknown scenario {code!r}. Choose from: {', '.join(SCENARIOS)}.")
    return SCENARIOS[code]


def restricted_error(what: str, receiver: str, local_way: str, switch: str) -> MedVqaError:
    return MedVqaError(
        f"{what} is restricted by MIMIC-CXR's terms, and is not sent to {receiver}. Use "
        f"{local_way}. If those terms allow this receiver, such as a server of your own, give "
        f"{switch}."
    )


def same_source(code: str) -> list[str]:
    """The scenarios that come with this one at no further download."""
    source = get_scenario(code).source
    return [each.code for each in SCENARIOS.values() if each.source == source]
