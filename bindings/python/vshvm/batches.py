"""Many cases at once, each in a fresh sandbox. docs/batch.md gives their format."""

import os
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from typing import Any, Generic, Literal, NamedTuple, Self, TypeAlias, TypedDict, TypeVar, Unpack, cast, overload

from . import _native
from ._records import Records, mapping_of, open_records, warn
from ._values import Words
from .images import build, installed_guests
from .options import Limits, SandboxOptions
from .sandbox import Sandbox, Session

Answer = TypeVar("Answer")
HostPath: TypeAlias = str | os.PathLike[str]
Cases: TypeAlias = HostPath | Iterable[Any] | Records
Columns: TypeAlias = Mapping[str, str | None]
Base: TypeAlias = Session | HostPath | None


class Totals(NamedTuple):
    passed: int = 0
    failed: int = 0
    ran: int = 0
    """With neither `expect` nor `check`."""
    invalid: int = 0


class Batch(Generic[Answer]):
    """The answers, in the order of their cases. Closing or dropping it cancels the cases that are left."""

    def __init__(self, cases: Cases, base: Session, mapping: _native.CaseMapping, *settings: float) -> None:
        self._totals = [Totals()]
        self._answers: Generator[Answer, None, None] = _answers(cases, base, mapping, settings, self._totals)

    @property
    def totals(self) -> Totals:
        """Of the cases that were run, once it has ended."""
        return self._totals[0]

    def __iter__(self) -> Iterator[Answer]:
        return self._answers

    def __next__(self) -> Answer:
        return next(self._answers)

    def close(self) -> None:
        self._answers.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _answers(
    cases: Cases, base: Session, mapping: _native.CaseMapping, settings: tuple[float, ...], totals: list[Totals]
) -> Generator[Any, None, None]:
    with open_records(cases, mapping) as records:
        source = iter(records.items)
        running = _native.Answers(base._native, records.kind, mapping, *settings)
        try:
            while (answer := running.next(source)) is not None:
                yield answer
            warn(running.warning())
        finally:
            totals[0] = Totals(*running.totals())
            del running  # A traceback would keep it going.


class _ForNewBase(TypedDict, total=False):
    plugins: Words
    host_programs: Sequence[str]
    wheels: HostPath | None


def load_base(base: Base, limits: Limits | None = None, **options: Unpack[_ForNewBase]) -> Sandbox:
    """The options are for a base that is not a sandbox yet."""
    if isinstance(base, Session):
        return base.fork(limits=limits)
    settings: SandboxOptions = {"clock": "skipping", "limits": limits}
    return open_base(base, settings | cast(SandboxOptions, options))


def open_base(path: HostPath | None, options: SandboxOptions) -> Sandbox:
    """From a Dockerfile, a snapshot, or a directory whose contents are copied."""
    if path is not None and _native.is_dockerfile(path):
        options = options | {"plugins": options.get("plugins") or installed_guests()}
        return build(path, base=Sandbox(**options))
    if path is not None and not os.path.isdir(path):
        with open(path, "rb") as snapshot:
            return Sandbox.restore(snapshot.read(), **options)
    sandbox = Sandbox(**options)
    if path is not None:
        sandbox.files.copy_from_host(path)
    return sandbox


class _Settings(TypedDict, total=False):
    base: Base
    limits: Limits | None
    jobs: int | None
    usage: bool
    diff: bool
    audit: float
    columns: Columns | None
    fenced: bool
    first_line: int


@overload
def batch(cases: Cases, *, raw: Literal[False] = ..., **settings: Unpack[_Settings]) -> Batch[dict[str, Any]]: ...
@overload
def batch(cases: Cases, *, raw: Literal[True], **settings: Unpack[_Settings]) -> Batch[bytes]: ...
def batch(
    cases: Cases,
    *,
    base: Base = None,
    limits: Limits | None = None,
    jobs: int | None = None,
    usage: bool = False,
    diff: bool = False,
    audit: float = 0,
    columns: Columns | None = None,
    fenced: bool = False,
    first_line: int = 1,
    raw: bool = False,
) -> Batch[Any]:
    """Runs cases on all cores, or on `jobs` threads, reading only a little ahead of the answers that are taken.

    `cases` is a path that `vshvm batch` reads, a DataFrame or a dataset, or yields dicts or lines of JSON. `columns`
    says where fields come from, as {"script": "response"}, and `fenced` takes scripts out of Markdown.

    Each case starts from a fork of `base`: a sandbox, the path of a snapshot or a Dockerfile, or a directory to copy.
    `audit` is the percentage of cases to compare with the machine's own programs. With `raw`, each answer is its line
    of JSON.
    """
    if isinstance(cases, Mapping) and hasattr(cases, "with_format"):
        raise TypeError(f"cases must be one split of the dataset, which has {', '.join(map(str, cases))}")
    if isinstance(cases, Mapping | bytes):
        raise TypeError(f"cases must be a path or an iterable of cases, not {type(cases).__name__}")
    if jobs is not None and jobs < 1:
        raise ValueError(f"jobs must be 1 or more, not {jobs}")
    if not 0 <= audit <= 100:
        raise ValueError(f"audit must be from 0 to 100, not {audit}")
    mapping = mapping_of(columns, fenced)
    settings = (jobs or 0, bool(usage), bool(diff), audit / 100, first_line, bool(raw))
    return Batch(cases, load_base(base, limits), mapping, *settings)
