"""Tells whether two image files hold the same picture."""

import io

import PIL.Image

from dataset_builder.items import short_digest

UNREADABLE = (OSError, ValueError, SyntaxError, PIL.Image.DecompressionBombError)


def pixel_digest(file: bytes) -> str:
    """The same for one picture in any lossless format. Raises one of `UNREADABLE` if damaged."""
    with PIL.Image.open(io.BytesIO(file)) as image:
        return f"{image.size}{short_digest(image.convert('RGB').tobytes())}"
