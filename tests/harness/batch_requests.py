"""Every script that is at hand, in the batch format: the behaviour tests, and the corpora where they exist."""

import json
import posixpath
import shlex

from case_files import Json, from_json, load_all
from sources import ROOT, SHARED

CORPORA = SHARED / "corpus"


def own_requests() -> list[Json]:
    return [case.request() for file in load_all([ROOT / "tests"]) for case in file.cases]


def corpus_requests() -> list[Json]:
    return [json.loads(line) for path in sorted(CORPORA.glob("*.jsonl")) for line in path.read_bytes().splitlines()]


def all_requests() -> list[Json]:
    return own_requests() + corpus_requests()


def ordinary(requests: list[Json]) -> list[Json]:
    """Without those that set out to reach a limit."""
    return [request for request in requests if "limits" not in request]


def as_lines(requests: list[Json]) -> bytes:
    return "".join(json.dumps(request) + "\n" for request in requests).encode()


def text_of(value: str | Json) -> str:
    """Near enough: a script cannot hold every byte."""
    content = from_json(value["text"] if isinstance(value, dict) and "text" in value else value)
    return content.decode(errors="replace").replace("\0", "")


def as_script(request: Json) -> str:
    """One script that makes the files of a case and runs its steps."""
    lines = []
    for path, content in request.get("files", {}).items():
        if (folder := posixpath.dirname(path)) not in ("", "/home/user"):
            lines.append(f"/bin/mkdir -p {shlex.quote(folder)}")
        if not path.endswith("/"):
            lines.append(f"echo -n {shlex.quote(text_of(content))} >{shlex.quote(path)}")
    if "cwd" in request:
        lines.append(f"cd {shlex.quote(request['cwd'])}")
    if "stdin" in request:
        lines.append(f"exec <<<{shlex.quote(text_of(request['stdin']))}")
    return "\n".join([*lines, *map(text_of, request.get("steps") or [request["script"]])])
