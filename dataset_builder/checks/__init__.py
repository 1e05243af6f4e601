"""Audits a dataset from its rows alone."""

from dataset_builder.checks.findings import RULE_CHECKS, Finding, pair_with_english
from dataset_builder.checks.meaning import Embed, check_meaning
from dataset_builder.checks.structure import check_halves, check_items
from dataset_builder.checks.text import check_text
from dataset_builder.items import Halves

__all__ = ["RULE_CHECKS", "Finding", "run_checks"]


def run_checks(halves: Halves, embed: Embed | None = None, only: str = "") -> list[Finding]:
    """With `only`, the findings in that one language."""
    pairs = pair_with_english(halves)
    findings = [*check_items(halves), *check_halves(halves), *check_text(pairs, only)]
    if embed:
        findings += check_meaning(pairs, embed)
    return [finding for finding in findings if only in ("", finding.language)]
