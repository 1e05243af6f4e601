"""Greedy inference that reads each image once. docs/engine.md explains how the files fit."""

from steering.engine.hooks import Edit
from steering.engine.jobs import Job, Outcome, Wanted
from steering.engine.ranks import Ranks
from steering.engine.runner import Engine

__all__ = ["Edit", "Engine", "Job", "Outcome", "Ranks", "Wanted"]
