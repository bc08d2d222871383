"""Writes a page: one file that works offline, with as many transcripts as its size allows, and the rest beside it."""

import base64
import contextlib
import functools
import hashlib
import itertools
import logging
import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any
from urllib.parse import quote

import jinja2
from pydantic_core import to_json

from ...analysis.conclusion import Conclusion
from ...core.folders import replace_file
from ..summaries.blocks import TERMS, Answered, Caveat, joined
from ..summaries.judging import refusal_lines
from .archive import Archive

FILE_BESIDE = re.compile(r"[0-9a-f]{24}\.js")
AROUND_A_PART = 100  # bytes of markup, besides the folder's name
AROUND_THE_PAGE = 4000
HUES = 8  # as svg.js and page.css have them
log = logging.getLogger("valuegym")
IMPORT = re.compile(r'^import (\{[^}]*\}) from "\./(\w+)\.js";$', re.MULTILINE)
EXPORT = re.compile(r"^export ((?:async )?(?:function\*?|const) (\w+))", re.MULTILINE)


@dataclass(frozen=True)
class Page:
    title: str
    script: str  # the module that starts it
    conclusion: Conclusion
    summary: dict[str, Any]
    archives: Sequence[Archive]

    def write(self, path: Path, megabytes: float) -> None:
        script, style = bundle(self.script), read_template("page.css")
        summary = self.summary | {
            "isSupported": self.conclusion.supported,
            "conclusion": worded_conclusion(self.conclusion),
            "runs": [each.name for each in self.archives],
            "hasVariants": any(each.has_variants for each in self.archives),
            "noted": [each.noted() for each in self.archives],
            "hues": _hues(pair for each in self.archives for pair in each.values()),
            "terms": TERMS,
        }
        # Without a "<", no text can end its element.
        numbers = to_json(summary, inf_nan_mode="null").decode().replace("<", "\\u003c")
        fixed = len((self.title + script + style + numbers).encode()) + AROUND_THE_PAGE
        parts = _Parts(self.archives, path.with_name(f"{path.stem}-transcripts"), int(megabytes * 1e6) - fixed)
        pieces = skeleton("page.html").generate(
            title=self.title,
            script=script,
            script_hash=hash_of(script),
            style=style,
            style_hash=hash_of(style),
            summary=numbers,
            parts=parts,
        )
        replace_file(path, pieces)
        parts.remove_old_files()
        if fixed > megabytes * 1e6:
            log.warning("%s cannot be under %g MB: its script and numbers take %.2f.", path, megabytes, fixed / 1e6)
        elif parts.files:
            log.info("To keep %s under %g MB, %s", path, megabytes, parts.notice())


class _Parts:
    """The indexes and the chunks, each compressed. One that does not fit is written to a file beside the page."""

    def __init__(self, archives: Sequence[Archive], folder: Path, room: int) -> None:
        self._archives, self._folder = archives, folder
        count = sum(1 + len(archive.chunks) for archive in archives)
        self._room = room - count * (AROUND_A_PART + len(quote(folder.name)))
        self.files: set[str] = set()
        self._cases_beside = 0

    def __iter__(self) -> Iterator[tuple[str, str, str]]:
        """Each one's id, and either its content or its file."""
        for name, content, cases in self._in_order():
            packed = base64.b64encode(zlib.compress(content, level=3)).decode()
            if len(packed) <= self._room:
                self._room -= len(packed)
                yield name, packed, ""
            else:
                self._cases_beside += cases
                yield name, "", quote(f"{self._folder.name}/{self._save(packed)}")

    def notice(self) -> str:
        cases = sum(len(ids) for archive in self._archives for ids in archive.chunks)
        return (
            f"the transcripts of {self._cases_beside:,} of its {cases:,} cases are in the folder {self._folder.name} "
            "beside it. They open as the rest do while the two are kept together."
        )

    def remove_old_files(self) -> None:
        for file in self._folder.glob("*.js"):
            if FILE_BESIDE.fullmatch(file.name) and file.name not in self.files:
                file.unlink(missing_ok=True)
        with contextlib.suppress(OSError):  # it is in use, or was never there
            self._folder.rmdir()

    def _in_order(self) -> Iterator[tuple[str, bytes, int]]:
        """The runs take turns, so that the cases that fit can be read in all of them."""
        for run, archive in enumerate(self._archives):
            yield f"index-{run}", archive.index(), 0
        for chunk, of_each_run in enumerate(itertools.zip_longest(*(each.chunks for each in self._archives))):
            for run, ids in enumerate(of_each_run):
                if ids:
                    yield f"chunk-{run}-{chunk}", self._archives[run].chunk(chunk), len(ids)

    def _save(self, packed: str) -> str:
        """As a script, which is all that a local page may load. Named by its content, so no page gets another's."""
        name = f"{hashlib.sha256(packed.encode()).hexdigest()[:24]}.js"
        self._folder.mkdir(exist_ok=True)
        replace_file(self._folder / name, [f'document.currentScript.packed = "{packed}";\n'])
        self.files.add(name)
        return name


def _hues(values: Iterable[tuple[str, str]]) -> dict[str, int]:
    """A value keeps one colour throughout a page, and it is the least used in its system."""
    systems = defaultdict(list)
    for system, value in sorted(set(values)):
        systems[system].append(value)
    hues: dict[str, int] = {}
    for names in systems.values():
        used = Counter(hues[name] for name in names if name in hues)
        for name in names:
            if name not in hues:
                hues[name] = min(range(HUES), key=used.__getitem__)
                used[hues[name]] += 1
    return hues


def hash_of(text: str) -> str:
    return base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()


def read_template(name: str) -> str:
    return (files("valuegym.views") / "templates" / name).read_text(encoding="utf-8")


@functools.cache
def skeleton(name: str) -> jinja2.Template:
    return jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined).from_string(read_template(name))


@functools.cache
def bundle(module: str) -> str:
    return "const modules = {};\n" + _with_its_imports(module, set())


def _with_its_imports(module: str, included: set[str]) -> str:
    if module in included:
        return ""
    included.add(module)
    source = read_template(f"{module}.js")
    imported = "".join(_with_its_imports(name, included) for _, name in IMPORT.findall(source))
    exported = ", ".join(name for _, name in EXPORT.findall(source))
    body = EXPORT.sub(r"\1", IMPORT.sub(r"const \1 = modules.\2;", source))
    return f"{imported}{{\n{body}modules.{module} = {{ {exported} }};\n}}\n"


def worded(lines: Iterable[str]) -> list[dict[str, Any]]:
    return [{"text": line.strip(), "isCaveat": isinstance(line, Caveat)} for line in lines]


def worded_conclusion(conclusion: Conclusion) -> list[dict[str, Any]]:
    """What stands above figures that have no answer of their own."""
    if conclusion.supported and conclusion.unaudited:
        return worded([Caveat(f"This is unaudited: no audit has been passed by {joined(conclusion.unaudited)}.")])
    return worded(refusal_lines(conclusion))


def worded_answer(answer: Answered) -> dict[str, Any]:
    return {"question": answer.question, "lines": worded(answer.lines)}
