"""LaBSE sentence vectors, kept on disk so that a check resumes and a repeat is quick."""

import sqlite3
from collections.abc import Sequence
from contextlib import closing

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from dataset_builder.checks.meaning import Embed
from dataset_builder.errors import MedVqaError
from dataset_builder.files import cache_folder

MODEL = "sentence-transformers/LaBSE"
TEXTS_PER_SAVE = 256


def load_labse() -> Embed:
    try:
        from sentence_transformers import SentenceTransformer
    except ImportError as error:
        raise MedVqaError("--labse needs a library: pip install sentence-transformers") from error
    from steering.cpu import use_onednn_in_encoder

    try:
        model = SentenceTransformer(MODEL)
    except OSError as error:
        raise MedVqaError(
            f"Cannot download {MODEL}. Check the network, or leave out --labse."
        ) from error
    use_onednn_in_encoder(model)

    def embed(texts: Sequence[str]) -> NDArray[np.float32]:
        with closing(sqlite3.connect(cache_folder("embeddings") / "labse.sqlite")) as store:
            store.execute("CREATE TABLE IF NOT EXISTS vectors (text TEXT PRIMARY KEY, vector BLOB)")
            known = dict(store.execute("SELECT text, vector FROM vectors"))
            missing = sorted(set(texts) - known.keys(), key=len, reverse=True)
            size = sum(map(len, missing))
            progress = tqdm(
                desc="LaBSE", total=size, unit="char", unit_scale=True, disable=not size
            )
            for start in range(0, len(missing), TEXTS_PER_SAVE):
                batch = missing[start : start + TEXTS_PER_SAVE]
                vectors = model.encode(batch, normalize_embeddings=True, batch_size=16)
                new = {text: each.tobytes() for text, each in zip(batch, vectors, strict=True)}
                with store:
                    store.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", new.items())
                known |= new
                progress.update(sum(map(len, batch)))
            progress.close()
        return np.stack([np.frombuffer(known[text], np.float32) for text in texts])

    return embed
