"""Reads and writes the .cases files that tests/README.md describes."""

import base64
import posixpath
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

Json = dict[str, Any]

CASE_MARK = "=== "
SECTION_MARK = ":: "
STREAMS = ("stdout", "stderr")
RESULTS = (*STREAMS, "status", "limited")
WITH_TEXT = (*STREAMS, "step", "stdin", "file")
KEYWORDS = (*RESULTS, *WITH_TEXT, "env", "cwd", "user", "limit", "specified")
ESCAPES = {b"\\": b"\\", b"n": b"\n", b"r": b"\r", b"t": b"\t"}


class FormatError(Exception):
    pass


@dataclass
class Section:
    keyword: str
    argument: str = ""
    lines: list[str] = field(default_factory=list)

    @property
    def words(self) -> list[str]:
        return self.argument.split()

    @property
    def content(self) -> bytes:
        text = "".join(line + "\n" for line in self.lines).encode()
        return unescape(text) if "escaped" in self.words else text

    @classmethod
    def holding(cls, keyword: str, content: bytes, words: Iterable[str] = ()) -> "Section":
        """The plain form where it reads back the same, and otherwise the escaped one."""
        lines = content.decode(errors="surrogateescape").split("\n")
        if not lines[-1] and len(lines) > 1 and lines[-2].strip() and all(map(is_plain, lines)):
            return cls(keyword, " ".join(words), lines[:-1])
        escaped = [escape(line) for line in lines]
        if lines[-1] or len(lines) == 1 or not lines[-2].strip():
            escaped[-1] += "\\c"
        else:
            escaped.pop()
        return cls(keyword, " ".join([*words, "escaped"]), escaped)


@dataclass
class Case:
    name: str
    place: str  # FILE:LINE
    sections: list[Section]  # The first is the first step.

    @property
    def is_specified(self) -> bool:
        return any(section.keyword == "specified" for section in self.sections)

    def steps(self) -> list[list[Section]]:
        """Each step's script, with the sections that follow it."""
        steps: list[list[Section]] = []
        for section in self.sections:
            if section.keyword == "step":
                steps.append([])
            steps[-1].append(section)
        return steps

    def request(self) -> Json:
        """The case in the batch format, without what it expects."""
        scripts = [step[0].content.decode().removesuffix("\n") for step in self.steps()]
        request: Json = {"id": self.place} | ({"script": scripts[0]} if len(scripts) == 1 else {"steps": scripts})
        cwd = next((section.argument for section in self.sections if section.keyword == "cwd"), "/home/user")
        for section in self.sections:
            name, _, value = section.argument.partition("=")
            if section.keyword == "file":
                path, *rest = section.words
                mode = {"mode": rest[0]} if rest and rest[0].isdigit() else {}
                request.setdefault("files", {})[posixpath.join(cwd, path)] = to_json(section.content) | mode
            elif section.keyword == "stdin":
                request["stdin"] = to_json(section.content)
            elif section.keyword in ("cwd", "user"):
                request[section.keyword] = section.argument
            elif section.keyword == "env":
                request.setdefault("env", {})[name] = value
            elif section.keyword == "limit":
                request.setdefault("limits", {})[name] = value
        return request


@dataclass
class CaseFile:
    path: Path
    preamble: list[str] = field(default_factory=list)
    cases: list[Case] = field(default_factory=list)

    @classmethod
    def load(cls, path: Path) -> "CaseFile":
        file = cls(path)
        lines = file.preamble
        for number, line in enumerate(path.read_bytes().decode().split("\n"), 1):
            place = f"{path}:{number}"
            if line.startswith(CASE_MARK):
                file.cases.append(Case(line.removeprefix(CASE_MARK), place, [Section("step")]))
            elif line.startswith(SECTION_MARK):
                keyword, _, argument = line.removeprefix(SECTION_MARK).partition(" ")
                if keyword not in KEYWORDS or not file.cases:
                    raise FormatError(f"{place}: a case has no section '{keyword}'")
                file.cases[-1].sections.append(Section(keyword, argument))
            elif file.cases and file.cases[-1].sections[-1].keyword not in WITH_TEXT and line.strip():
                raise FormatError(f"{place}: no text may follow ':: {file.cases[-1].sections[-1].keyword}'")
            else:
                lines.append(line)
                continue
            lines = file.cases[-1].sections[-1].lines
        for lines in [file.preamble, *(section.lines for case in file.cases for section in case.sections)]:
            while lines and not lines[-1]:
                lines.pop()
        return file

    def save(self) -> None:
        blocks = [self.preamble] if self.preamble else []
        for case in self.cases:
            blocks.append([CASE_MARK + case.name, *case.sections[0].lines])
            for section in case.sections[1:]:
                blocks[-1] += [f"{SECTION_MARK}{section.keyword} {section.argument}".rstrip(), *section.lines]
        self.path.write_bytes(("\n\n".join("\n".join(block) for block in blocks) + "\n").encode())


def load_all(paths: Iterable[Path]) -> Iterator[CaseFile]:
    for path in paths:
        yield from map(CaseFile.load, sorted(path.rglob("*.cases")) if path.is_dir() else [path])


def is_plain(line: str) -> bool:
    return line.replace("\t", "").isprintable() and not line.startswith((CASE_MARK, SECTION_MARK))


def escape(line: str) -> str:
    def in_hex(character: str) -> str:
        return "".join(f"\\x{byte:02x}" for byte in character.encode(errors="surrogateescape"))

    named = {value.decode(): "\\" + letter.decode() for letter, value in ESCAPES.items()}
    text = "".join(named.get(c) or (c if c.isprintable() else in_hex(c)) for c in line)
    return text if is_plain(text) else in_hex(text[0]) + text[1:]


def unescape(text: bytes) -> bytes:
    def decode(match: re.Match[bytes]) -> bytes:
        return bytes.fromhex(match[1].decode()) if match[1] else ESCAPES.get(match[2], b"")

    return re.sub(rb"\\(?:x([0-9a-fA-F]{2})|([\\nrt])|c\n)", decode, text)


def to_json(content: bytes) -> Json:
    return {"base64": base64.b64encode(content).decode()}


def from_json(value: str | Json) -> bytes:
    return value.encode() if isinstance(value, str) else base64.b64decode(value["base64"])
