"""An image in a format and size that every service takes."""

import base64
import io
from functools import lru_cache
from typing import NamedTuple

import PIL.Image

# Anthropic's limits are the tightest: 5 MB in base64, and 8,000 pixels a side.
MOST_BYTES, MOST_PIXELS = 3_700_000, 8000
# The services scale a larger image down themselves.
USEFUL_PIXELS = 2576
FORMATS, MODES = ("JPEG", "PNG"), ("L", "RGB", "P")


class Encoded(NamedTuple):
    media_type: str
    base64: str


@lru_cache(maxsize=16)  # Requests are sent image by image.
def encode_image(file: bytes) -> Encoded:
    """The file as it is where it can be, and without loss where that fits."""
    with PIL.Image.open(io.BytesIO(file)) as image:
        kind = str(image.format)
        if kind not in FORMATS or image.mode not in MODES or not _fits(file, image):
            pixels = image.convert("RGB")
            pixels.thumbnail((USEFUL_PIXELS, USEFUL_PIXELS))
            kind, file = "PNG", _saved(pixels, "PNG")
            while len(file) > MOST_BYTES:
                kind, file = "JPEG", _saved(pixels, "JPEG", quality=92)
                pixels = pixels.reduce(2)
    return Encoded(f"image/{kind.lower()}", base64.b64encode(file).decode())


def _fits(file: bytes, image: PIL.Image.Image) -> bool:
    return len(file) <= MOST_BYTES and max(image.size) <= MOST_PIXELS


def _saved(image: PIL.Image.Image, kind: str, **options: int) -> bytes:
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()
