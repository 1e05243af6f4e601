"""MedVQA-XL: how much worse a vision-language model answers medical questions outside English."""

from dataset_builder.errors import MedVqaError
from medvqa_xl.loading import load

__all__ = ["MedVqaError", "load"]
