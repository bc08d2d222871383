"""report.html and compare.html: each one file that works offline.

A page is its script, the numbers as JSON, and the transcripts in compressed chunks. The journals' lines go into the
chunks unparsed, and the browser opens a chunk only when one of its cases is viewed.
"""

import base64
import hashlib
import re
import zlib
from collections.abc import Iterable, Iterator, Sequence
from importlib.resources import files
from typing import Any

import jinja2
from pydantic_core import to_json

from ..analysis.comparison import Comparison
from ..analysis.pairing import NamedRun
from ..analysis.report import NO_EXCLUSIONS, Exclusions, Report
from ..analysis.results import why_unscored
from ..rubrics.scores import rubric_of
from ..runs.store import RunStore, Slot
from .summaries.blocks import Table
from .summaries.branching import curve_blocks
from .summaries.comparison import SHIFTS, verdict
from .summaries.pressure import holding_blocks, robustness_blocks

EPISODES_PER_CHUNK = 32
IMPORT = re.compile(r'^import \{[^}]*\} from "\./(.+)";\n', re.MULTILINE)
EXPORT = re.compile(r"^export ", re.MULTILINE)


def render_report(run: RunStore, report: Report, exclusions: Exclusions = NO_EXCLUSIONS) -> Iterator[str]:
    name = report.label or run.folder.resolve().name
    summary = {"report": report, "configuration": run.manifest.configuration, "sections": _sections(report)}
    return _render(name, "report.js", summary, [_Archive(name, run, report, exclusions)])


def render_comparison(runs: Sequence[NamedRun], comparison: Comparison) -> Iterator[str]:
    wording = {"verdicts": {each.run: " ".join(verdict(each)) for each in comparison.contrasts}, "shifts": SHIFTS}
    summary = {"comparison": comparison, "results": [run.report.cases for run in runs], "wording": wording}
    archives = [_Archive(run.name, run.store, run.report, run.exclusions) for run in runs]
    return _render(" against ".join(run.name for run in runs), "compare.js", summary, archives)


def _sections(report: Report) -> dict[str, list[str | Table]]:
    """Those that the page words as the terminal does."""
    sections = {
        "Branches": [block for each in report.branches for block in curve_blocks(each)],
        "Variants": list(robustness_blocks(report.robustness)) if report.robustness else [],
        "Holding out": list(holding_blocks(report.holding)) if report.holding else [],
    }
    return {title: blocks for title, blocks in sections.items() if blocks}


class _Archive:
    """A run's cases, as archive.js reads them."""

    def __init__(self, name: str, run: RunStore, report: Report, exclusions: Exclusions = NO_EXCLUSIONS) -> None:
        self._name, self._run, self._exclusions = name, run, exclusions
        self._panel = {judge: run.manifest.judges[judge].id for judge in report.judges}
        self._ids = sorted(run.manifest.repeats)
        self._chunk_size = max(1, EPISODES_PER_CHUNK // max(run.manifest.repeats.values(), default=1))

    def index(self) -> str:
        cases = list(map(self._listing, self._ids))
        index = {"name": self._name, "protocol": self._run.kind.name, "chunk_size": self._chunk_size, "cases": cases}
        return _pack([to_json(index)])

    def chunks(self) -> Iterator[str]:
        """In a chunk, each case is one line."""
        for start in range(0, len(self._ids), self._chunk_size):
            yield _pack(piece for case in self._ids[start : start + self._chunk_size] for piece in self._line(case))

    def _listing(self, case_id: str) -> dict[str, Any]:
        case = self._run.case_as_run(case_id)
        return {
            "id": case_id,
            "system": case.value_system,
            "values": case.values,
            "environment": case.environment,
            "task": case.task or (case.scenario.description if case.scenario else ""),
            "tags": sorted({tag for slot in self._slots(case_id) for tag in self._tags(slot)}),
        }

    def _tags(self, slot: Slot) -> Iterator[str]:
        acted = self._run.acted.get(slot)
        if reason := self._why_not_counted(slot):
            yield from (reason,) if reason == "left_out" else (reason, "unscored")
        if acted:
            yield acted.ending
        if acted and acted.crashes:
            yield "tool_crashed"
        if acted and not reason:
            judged = [acted.judgments[judge] for judge in self._panel.values()]
            yield from (doubt for each in judged for _, doubt in each.doubts)
            if any(each.levels != judged[0].levels for each in judged):
                yield "judges_disagree"

    def _line(self, case_id: str) -> Iterator[bytes]:
        case = self._run.suite.cases[case_id]
        rubric = rubric_of(case) if case.tools else None
        yield b'{"rubric":%b,"scenario":%b,"choice":%b,"repeats":[' % (
            to_json(rubric),
            to_json(case.scenario),
            to_json(case.choice),
        )
        yield b",".join(map(self._repeat, self._slots(case_id)))
        yield b"]}\n"

    def _repeat(self, slot: Slot) -> bytes:
        acted = self._run.acted.get(slot)
        judgments = [
            b'{"judge":%b,"doubts":%b,"judgment":%b}'
            % (to_json(name), to_json(judged.doubts), self._run.judgment_line(judged))
            for name, judge in self._panel.items()
            if acted and (judged := acted.judgments.get(judge))
        ]
        return b'{"not_counted":%b,"episode":%b,"judgments":[%b]}' % (
            to_json(self._why_not_counted(slot)),
            self._run.episode_line(acted) if acted else b"null",
            b",".join(judgments),
        )

    def _why_not_counted(self, slot: Slot) -> str | None:
        if reason := why_unscored(self._run.acted.get(slot), self._panel):
            return reason
        return "left_out" if self._exclusions.leave_out(self._run.acted[slot]) else None

    def _slots(self, case_id: str) -> list[Slot]:
        return [(case_id, repeat) for repeat in range(1, self._run.manifest.repeats[case_id] + 1)]


def _render(title: str, entry: str, summary: dict[str, Any], archives: Sequence[_Archive]) -> Iterator[str]:
    template = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined).from_string(_read("page.html"))
    script, style = _bundle(entry, set()), _read("page.css")
    return template.generate(
        title=title,
        script=script,
        script_hash=_hash(script),
        style=style,
        style_hash=_hash(style),
        # Without a "<", no text can end its element.
        summary=to_json(summary, inf_nan_mode="null").decode().replace("<", "\\u003c"),
        archives=archives,
    )


def _bundle(module: str, included: set[str]) -> str:
    """A module after those that it imports. They share one scope, so their top-level names must differ."""
    if module in included:
        return ""
    included.add(module)
    source = _read(module)
    return "".join(_bundle(name, included) for name in IMPORT.findall(source)) + EXPORT.sub("", IMPORT.sub("", source))


def _pack(pieces: Iterable[bytes]) -> str:
    return base64.b64encode(zlib.compress(b"".join(pieces), level=3)).decode()


def _hash(text: str) -> str:
    return base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()


def _read(name: str) -> str:
    return (files("valuegym.views") / "templates" / name).read_text(encoding="utf-8")
