"""The Hub's API for making, changing, tagging and downloading one repository of each type."""

import base64
import hashlib
import json
import re
from dataclasses import dataclass, field

from loopback import Loopback


@dataclass
class Repo:
    private: bool
    files: dict = field(default_factory=lambda: {".gitattributes": b""})
    tags: dict = field(default_factory=dict)
    commits: int = 0

    @property
    def sha(self):
        return f"{self.commits:040}"


class Hub(Loopback):
    def __init__(self, folder):
        self.folder, self.repos, self.large, self.failing = folder, {}, {}, None

    @property
    def environment(self):
        return {
            "HF_ENDPOINT": self.url,
            "HF_HUB_CACHE": self.folder / "hub-cache",
            "HF_HUB_DISABLE_XET": "1",
            "HF_TOKEN": "hf_test",
        }

    def respond(self, request):
        path = request.path
        if self.failing and self.failing in path:
            return 403, {"error": "You may not write here"}
        if path == "/api/validate-yaml":
            return 200, {}
        if path == "/api/repos/create":
            return self._create(request.json)
        if path.startswith("/large/"):
            self.large[path.rpartition("/")[2]] = request.body
            return 200, b""
        if path.endswith("/objects/batch"):
            return 200, {"objects": list(map(self._upload_address, request.json["objects"]))}
        parts = re.fullmatch(r"(?:/api)?(?:/(dataset|model)s)?/(\w+/[\w-]+)/?(\w*)/?(.*)", path)
        if not parts or not (repo := self.repos.get((parts[1] or "model", parts[2]))):
            return 404, {"error": "Not found"}, {"X-Error-Code": "RepoNotFound"}
        return getattr(self, f"_{parts[3] or 'revision'}")(repo, request, parts[4])

    def _create(self, asked):
        key = (asked.get("type") or "model", f"{asked['organization']}/{asked['name']}")
        address = {"url": f"{self.url}/{'datasets/' * (key[0] == 'dataset')}{key[1]}"}
        if key in self.repos:
            return 409, address | {"error": "Exists"}
        self.repos[key] = Repo(asked.get("private") or asked.get("visibility") == "private")
        return 200, address

    def _upload_address(self, entry):
        return entry | {"actions": {"upload": {"href": f"{self.url}/large/{entry['oid']}"}}}

    def _revision(self, repo, request, _):
        siblings = [{"rfilename": name} for name in repo.files]
        return 200, {"id": "a/b", "private": repo.private, "sha": repo.sha, "siblings": siblings}

    def _tree(self, repo, *_):
        return 200, [
            {"type": "file", "path": name, "size": len(content), "oid": _digest(content)[:40]}
            for name, content in repo.files.items()
        ]

    def _settings(self, repo, request, _):
        repo.private = request.json.get("private") or request.json.get("visibility") == "private"
        return 200, {}

    def _preupload(self, repo, request, _):
        large = (".parquet", ".safetensors")
        return 200, {
            "files": [
                {"path": name, "uploadMode": "lfs" if name.endswith(large) else "regular"}
                | {"shouldIgnore": False}
                for name in (each["path"] for each in request.json["files"])
            ]
        }

    def _commit(self, repo, request, _):
        for line in map(json.loads, request.body.splitlines()):
            value = line["value"]
            if line["key"] == "file":
                repo.files[value["path"]] = base64.b64decode(value["content"])
            elif line["key"] == "lfsFile":
                repo.files[value["path"]] = self.large[value["oid"]]
            elif line["key"] == "deletedFile":
                del repo.files[value["path"]]
        repo.commits += 1
        return 200, {"commitUrl": f"{self.url}/a/b/commit/{repo.sha}", "commitOid": repo.sha}

    def _tag(self, repo, request, revision):
        if request.json["tag"] in repo.tags:
            return 409, {"error": "Exists"}
        repo.tags[request.json["tag"]] = revision
        return 200, {}

    def _resolve(self, repo, _, rest):
        content = repo.files[rest.partition("/")[2]]
        return 200, content, {"X-Repo-Commit": repo.sha, "ETag": _digest(content)[:40]}

    def checkout(self, name):
        folder = self.folder / f"checkout-{self.repos['dataset', name].commits}"
        for path, content in self.repos["dataset", name].files.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_bytes(content)
        return folder


def _digest(content):
    return hashlib.sha256(content).hexdigest()
