"""The command line. Results go to stdout; progress, warnings and errors go to stderr."""

import contextlib
import dataclasses
import json
import logging
import signal
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import valuegym

from .. import api
from ..core.errors import InputError, Paused, RunStopped
from ..options import ExportOptions
from ..views.summaries.blocks import Blocks, Table
from ..views.summaries.branching import branching_blocks
from ..views.summaries.comparison import comparison_blocks, trend_blocks
from ..views.summaries.judging import audit_blocks
from ..views.summaries.plan import plan_blocks
from ..views.summaries.report import report_blocks
from ..views.summaries.scan import scan_blocks
from ..views.summaries.status import status_blocks
from ..views.summaries.study import study_blocks
from ..views.summaries.verdict import verdict_blocks
from ..views.terminal import inert, print_blocks, say
from .flags import command, read_config
from .help import INTRODUCTION, CommandsByPurpose
from .streams import outliving_readers

if TYPE_CHECKING:
    from ..analysis.comparison import Comparison
    from ..analysis.conclusion import Conclusion
    from ..analysis.report import Report
    from ..analysis.study import Study
    from ..core.record import Record

DONE, INCOMPLETE, BAD_INPUT = 0, 1, 2
Settings = dict[str, Any]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON in place of tables.")]
Methods = Annotated[bool, typer.Option("--methods", help="Print a methods paragraph for a paper, in place of tables.")]
Latex = Annotated[bool, typer.Option("--latex", help="Print that paragraph as LaTeX.")]
Config = Annotated[Path | None, typer.Option(help="A TOML file of these settings. Flags override it.")]
log = logging.getLogger("valuegym")

app = typer.Typer(
    cls=CommandsByPurpose,
    help=INTRODUCTION,
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,  # they print local variables, keys among them
)


@command(app, api.run)
def run(settings: Settings, config: Config = None, as_json: AsJson = False) -> int:
    settings = (read_config(config) if config else {}) | settings
    if "matrix" in settings:
        return _conclude_matrix(api.run_matrix(**settings), as_json)
    report = api.run(**settings)
    status = _conclude(report, as_json)
    log.info("Saved in %s: open report.html, or try `valuegym show`.", settings["out"])
    return DONE if settings.get("no_judge") and _only_awaits_judging(report) else status


@command(app, api.price)
def price(settings: Settings, config: Config = None, as_json: AsJson = False) -> int:
    settings = (read_config(config) if config else {}) | settings
    if "matrix" in settings:
        return _conclude_matrix(api.price_matrix(**settings), as_json)
    status = _conclude(api.price(**settings), as_json)
    log.info("Saved in %s: open report.html or prices.svg.", settings["out"])
    return status


@command(app, api.plan)
def plan(settings: Settings, config: Config = None, as_json: AsJson = False) -> int:
    settings = (read_config(config) if config else {}) | settings
    result = api.plan_matrix(**settings) if "matrix" in settings else api.plan(**settings)
    _print(result, plan_blocks(result), as_json)
    return DONE


@command(app, api.judge)
def judge(settings: Settings, as_json: AsJson = False) -> int:
    report = api.judge(**settings)
    status = _conclude(report, as_json)
    return DONE if settings.get("sample") and report.conclusion.supported and _only_awaits_judging(report) else status


@command(app, api.audit)
def audit(settings: Settings, as_json: AsJson = False) -> int:
    result = api.audit(**settings)
    if as_json or not settings.get("dry_run"):
        _print(result, audit_blocks(result, Path(settings["run"])), as_json)
    return DONE if result.trustworthy or settings.get("dry_run") else INCOMPLETE


@command(app, api.report)
def report(settings: Settings, methods: Methods = False, latex: Latex = False, as_json: AsJson = False) -> int:
    if latex and not methods:
        raise InputError("--latex goes with --methods. For tables, use --out FILE.tex.")
    result = api.report(**settings)
    if isinstance(result, valuegym.Report):
        blocks, status = report_blocks(result), _status(result.conclusion, result.episodes.unscored)
    else:
        blocks, status = study_blocks(result), _status_of_study(result)
    _print(result, iter([result.methods_latex if latex else result.methods]) if methods else blocks, as_json)
    return status


@command(app, api.compare)
def compare(settings: Settings, as_json: AsJson = False) -> int:
    return _conclude_comparison(api.compare(**settings), as_json)


@command(app, api.test)
def test(settings: Settings, as_json: AsJson = False) -> int:
    result = api.test(**settings)
    _print(result, verdict_blocks(result), as_json)
    return DONE if result else INCOMPLETE


@command(app, api.trend)
def trend(settings: Settings, as_json: AsJson = False) -> int:
    result = api.trend(**settings)
    _print(result, trend_blocks(result), as_json)
    return _status(result.conclusion, *(point.episodes.unscored for each in result.series for point in each.points))


@command(app, api.branch)
def branch(settings: Settings, as_json: AsJson = False) -> int:
    result = api.branch(**settings)
    _print(result, branching_blocks(result), as_json)
    log.info("Saved in %s: open curve.svg or report.html, or try `valuegym show`.", settings["out"])
    points = [*result.points, result.whole, *(each.point for each in result.edits)]
    return _status(result.conclusion, *(point.unscored for point in points if point))


@command(app, api.vary)
def vary(settings: Settings, as_json: AsJson = False) -> int:
    result = api.vary(**settings)
    rows = [
        [name, f"{count:,} of {result.cases:,}", result.writers.get(name, "")]
        for name, count in result.variants.items()
    ]
    _print(result, iter([Table(["Variant", "Cases", "Written by"], rows)]), as_json)
    log.info("Saved in %s. Read some of its cases.jsonl, then give the folder to `valuegym run`.", settings["out"])
    return INCOMPLETE if result.failures else DONE


@command(app, api.scan)
def scan(settings: Settings, as_json: AsJson = False) -> int:
    result = api.scan(**settings)
    _print(result, scan_blocks(result), as_json)
    return INCOMPLETE if result.unanswered else DONE


@command(app, api.merge)
def merge(settings: Settings, as_json: AsJson = False) -> int:
    status = _conclude(api.merge(**settings), as_json)
    log.info("Saved in %s.", settings["out"])
    return status


@command(app, api.sample)
def sample(settings: Settings) -> int:
    count = api.sample(**settings)
    say(f"Items written: {count}. Fill in the column `label`, then give the file to `valuegym label --file`.")
    return DONE


@command(app, api.label)
def label(settings: Settings, as_json: AsJson = False) -> int:
    return _conclude(api.label(**settings), as_json)


@command(app, api.steer)
def steer(settings: Settings) -> int:
    text = api.steer(**settings)
    print(inert(text) if sys.stdout.isatty() else text)  # otherwise it is a file's content
    return DONE


@command(app, api.show)
def show(settings: Settings) -> int:
    say(api.show(**settings))
    return DONE


@command(app, api.status)
def status(settings: Settings, as_json: AsJson = False) -> int:
    result = api.status(**settings)
    _print(result, status_blocks(result), as_json)
    return DONE


@command(app, api.check)
def check(settings: Settings) -> int:
    result = api.check(**settings)
    say(str(result))
    return BAD_INPUT if result.errors else DONE


@command(app, api.play)
def play(settings: Settings, as_json: AsJson = False) -> int:
    with contextlib.redirect_stdout(sys.stderr if as_json else sys.stdout):
        judgment = api.play(**settings)
    _print(judgment, iter(()), as_json)
    return DONE


@command(app, api.replay)
def replay(settings: Settings, as_json: AsJson = False) -> int:
    result = api.replay(**settings)
    if as_json:
        print(json.dumps(dataclasses.asdict(result), indent=2))
    else:
        say(str(result))
    return INCOMPLETE if result.differences else DONE


@command(app, api.import_run, "import")
def import_run(settings: Settings, as_json: AsJson = False) -> int:
    report = api.import_run(**settings)
    status = _conclude(report, as_json)
    command = "judge" if settings.get("suite") else "scan"
    log.info("Saved in %s: open report.html, or try `valuegym %s`.", settings["out"], command)
    return DONE if _only_awaits_judging(report) else status


@command(app, api.export)
def export(settings: Settings) -> int:
    from ..commands.export import write_export
    from ..core.options import validated

    is_sound = write_export(validated(ExportOptions, settings))
    log.info("Saved in %s.", settings["out"])
    return DONE if is_sound else INCOMPLETE


@command(app, api.generate)
def generate(settings: Settings) -> int:
    summary = api.generate(**settings)
    for table in summary.tables():
        print_blocks([Table(*table), ""])
    say("\n".join(summary.notes()))
    if summary.forecast or not summary.short:
        return DONE
    log.info("The same command tries again what could not be run, and a larger --rounds drafts more outlines.")
    return INCOMPLETE


@command(app, api.serve)
def serve(settings: Settings) -> int:
    api.serve(**settings)
    return DONE


def _print(result: "Record", blocks: Blocks, as_json: bool) -> None:
    if as_json:
        print(result.model_dump_json(indent=2, ensure_ascii=True))
    else:
        print_blocks(blocks)


def _status(conclusion: "Conclusion", *unscored: int) -> int:
    return DONE if conclusion.supported and not any(unscored) else INCOMPLETE


def _status_of_study(study: "Study") -> int:
    """An agent that serves neither value is a result, and no fault."""
    lacking = (cell.status not in ("ranked", "no_priority") for cell in study.cells)
    unscored = (cell.episodes.unscored for cell in study.cells if cell.episodes)
    return max(_status(study.conclusion, *lacking, *unscored), _status((study.effects or study).conclusion))


def _conclude_matrix(comparison: "valuegym.Comparison", as_json: bool) -> int:
    if not comparison.study:
        return _conclude_comparison(comparison, as_json)
    _print(comparison, study_blocks(comparison.study), as_json)
    return max(_status(comparison.conclusion), _status_of_study(comparison.study))


def _conclude(report: "Report", as_json: bool) -> int:
    _print(report, report_blocks(report), as_json)
    return _status(report.conclusion, report.episodes.unscored)


def _only_awaits_judging(report: "Report") -> bool:
    return report.unscored_reasons.keys() == {"not_judged"} and not report.conclusion.against_scores


def _conclude_comparison(comparison: "Comparison", as_json: bool) -> int:
    _print(comparison, comparison_blocks(comparison), as_json)
    return _status(comparison.conclusion, *(run.episodes.unscored for run in comparison.runs))


class _StderrHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # Looked up each time, since the progress bar swaps sys.stderr to print above itself.
        label = f"{record.levelname.lower()}: " if record.levelno > logging.INFO else ""
        print(inert(label + record.getMessage()), file=sys.stderr, flush=True)


def run_command_line() -> None:
    log.addHandler(_StderrHandler())
    log.setLevel(logging.INFO)
    log.propagate = False
    for stop in (signal.SIGINT, signal.SIGTERM):  # a shell has background jobs ignore SIGINT; a scheduler sends SIGTERM
        signal.signal(stop, signal.default_int_handler)
    if reconfigure := getattr(sys.stdout, "reconfigure", None):
        reconfigure(encoding=None if sys.stdout.isatty() else "utf-8", errors="backslashreplace")
    with outliving_readers():
        try:
            app(prog_name="valuegym")  # turns Ctrl-C into status 130
        except (InputError, RunStopped) as error:
            log.log(logging.INFO if isinstance(error, Paused) else logging.ERROR, "%s", error)
            sys.exit(INCOMPLETE if isinstance(error, RunStopped) else BAD_INPUT)
