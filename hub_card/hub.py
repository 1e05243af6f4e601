"""Puts a folder's files on the Hub in one commit."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path

import httpx2
from huggingface_hub import CommitOperationAdd, CommitOperationDelete, HfApi

from dataset_builder.errors import MedVqaError

HUB_ID = r"\w[\w.-]*/\w[\w.-]*"


@dataclass(frozen=True)
class Repository:
    id: str
    type: str  # "dataset" or "model"
    public: bool

    def __post_init__(self) -> None:
        if not re.fullmatch(HUB_ID, self.id):
            raise MedVqaError(f"{self.id!r} is not a Hub id. Write NAMESPACE/NAME.")

    def __str__(self) -> str:
        return f"the {'public' if self.public else 'private'} {self.type} repository {self.id}"


def files_in(folder: Path) -> dict[str, Path]:
    paths = sorted(path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path for path in paths}


def upload(folder: Path, to: Repository, tag: str, stale: Sequence[str] = ()) -> None:
    """Files on the Hub that match a pattern in `stale`, and are not in `folder`, are removed."""
    api, files = HfApi(), files_in(folder)
    try:
        api.create_repo(to.id, repo_type=to.type, private=not to.public, exist_ok=True)
        was_private = api.repo_info(to.id, repo_type=to.type).private
        if not was_private and not to.public:
            raise MedVqaError(f"{to.id} is public. Give --public, or name another repository.")
        operations: list[CommitOperationAdd | CommitOperationDelete] = [
            CommitOperationDelete(name)
            for name in api.list_repo_files(to.id, repo_type=to.type)
            if name not in files and any(fnmatch(name, pattern) for pattern in stale)
        ]
        operations += [CommitOperationAdd(name, path) for name, path in files.items()]
        commit = api.create_commit(
            to.id, operations, commit_message=f"Publish {tag}", repo_type=to.type
        )
        api.create_tag(to.id, tag=tag, revision=commit.oid, repo_type=to.type, exist_ok=True)
        if was_private and to.public:
            api.update_repo_settings(to.id, private=False, repo_type=to.type)
    except (OSError, httpx2.HTTPError, RuntimeError, ValueError) as error:
        raise MedVqaError(
            f"Publishing to {to.id} failed: {str(error).strip()[:400]}\nCheck the network, and "
            "that `hf auth login` has a token that may write there. Then run the same command."
        ) from error
