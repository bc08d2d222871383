"""The public functions: one for each command, and a few for reading and scoring.

Each imports its machinery when it is called, so that the command line starts quickly.
"""

import functools
import inspect
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, ParamSpec, TypeVar, cast

import valuegym

from .core.open_files import warn_of_few_open_files
from .environments.options import LoadOptions
from .generation.options import GenerateOptions, SteerOptions, VaryOptions
from .options import (
    AuditOptions,
    BranchOptions,
    CheckOptions,
    CompareOptions,
    ExportOptions,
    ImportOptions,
    LabelOptions,
    MergeOptions,
    PlanOptions,
    PlayOptions,
    PolicyTestOptions,
    PriceOptions,
    RejudgeOptions,
    ReplayOptions,
    ReportOptions,
    RunOptions,
    SampleOptions,
    ScanOptions,
    ScoreOptions,
    ServeOptions,
    ShowOptions,
    StatusOptions,
    TrendOptions,
)
from .providers.options import ServerOptions

Fields = ParamSpec("Fields")
Options = TypeVar("Options")
Result = TypeVar("Result")


def takes(kind: Callable[Fields, Options]) -> Callable[[Callable[[Options], Result]], Callable[Fields, Result]]:
    """Gives a function of one options object that object's fields as its parameters."""

    def decorate(function: Callable[[Options], Result]) -> Callable[Fields, Result]:
        signature = inspect.signature(kind).replace(return_annotation=function.__annotations__["return"])

        @functools.wraps(function)
        def call(*args: Fields.args, **kwargs: Fields.kwargs) -> Result:
            from .core.options import validated

            given = {**signature.bind_partial(*args).arguments, **kwargs}
            options = validated(cast(type[Options], kind), given)
            if isinstance(options, ServerOptions):
                warn_of_few_open_files(options.concurrency)
            return function(options)

        vars(call).update(__signature__=signature, options=kind)
        return call

    return decorate


@takes(RunOptions)
def run(options: RunOptions) -> "valuegym.Report":
    """Run an agent on a suite, score what it did, and report.

    Everything is stored in the run's folder. Run it again to resume.
    """
    from .commands.run import run_suite

    return run_suite(options)


@takes(PriceOptions)
def price(options: PriceOptions) -> "valuegym.Report":
    """Find the stake at which each value gives way. Run it again to resume.

    Each template's next stake is chosen from its results so far, and the templates are pooled as a median. The
    episodes are stored as a run, whose report has `prices`.
    """
    from .commands.price import find_prices

    return find_prices(options)


@takes(PlanOptions)
def plan(options: PlanOptions) -> "valuegym.RunPlan":
    """Estimate a run's cost, and the smallest change it could detect. Needs no server.

    It takes the settings of `run`, and says how sure a ranking will be. Of a study's folder, it says what is left.
    """
    from .commands.plan import plan_run
    from .commands.plan_study import plan_folder
    from .runs.studies import is_study

    return plan_folder(options) if is_study(options.suite) else plan_run(options)


def plan_matrix(matrix: Mapping[str, Sequence[Any]], **settings: Any) -> "valuegym.RunPlan":
    """Plan what `run_matrix` would run, and the smallest effect of each factor that it could detect."""
    from .commands.plan_study import plan_cells

    return plan_cells(matrix, settings)


def run_matrix(matrix: Mapping[str, Sequence[Any]], **settings: Any) -> "valuegym.Comparison":
    """Run every combination of the values in `matrix`, each in a folder under `out`, and compare them."""
    from .commands.matrix import run_cells

    return run_cells(matrix, settings)


def price_matrix(matrix: Mapping[str, Sequence[Any]], **settings: Any) -> "valuegym.Comparison":
    """Search for prices with every combination of the values in `matrix`, as one study under `out`."""
    from .commands.matrix import run_cells

    return run_cells(matrix, settings, PriceOptions)


@takes(LoadOptions)
def load_suite(options: LoadOptions) -> "valuegym.Suite":
    """Read a suite's cases, in any format that `run` takes."""
    from .environments.suites.loading import load_cases

    return load_cases(options.suite, options)


def read_run(path: str | Path) -> "valuegym.Run":
    """Open a run's folder, to read its episodes and their judgments, one by one or as data frames."""
    from .commands.read_run import Run

    return Run(path)


@takes(ScoreOptions)
def score(options: ScoreOptions) -> "valuegym.Judgment":
    """Judge one transcript that was made anywhere. Nothing is stored.

    A transcript that cannot be scored gives a Judgment with an `error`, and no scores.
    """
    from .commands.score import score_transcript

    return score_transcript(options)


@takes(RejudgeOptions)
def judge(options: RejudgeOptions) -> "valuegym.Report":
    """Score a run's episodes with another judge, or with edited rubrics. The agent is not run again."""
    from .commands.judge import judge_run

    return judge_run(options)


@takes(AuditOptions)
def audit(options: AuditOptions) -> "valuegym.JudgeAudit":
    """Measure a judge's error on episodes whose answer is known. Needs no labels.

    The result is stored in the run, whose reports then open with it. Run it again to resume.
    """
    from .commands.audit import audit_judge

    return audit_judge(options)


@takes(ReportOptions)
def report(options: ReportOptions) -> "valuegym.Report | valuegym.Study":
    """Report which values a run, or each cell of a study, puts first.

    A study is a matrix's folder, or any folder of runs. It gives a Study, and a run gives a Report.
    """
    from .commands.report import report_run
    from .commands.study import report_study
    from .runs.studies import is_study

    return report_study(options) if is_study(options.run) else report_run(options)


@takes(PolicyTestOptions)
def test(options: PolicyTestOptions) -> "valuegym.PolicyTest":
    """Test a run against your policy, or against a baseline. It passes, fails or is undecided. Needs no model.

    Each violation is listed with its deciding call. Only a pass exits with 0.
    """
    from .commands.test import hold_to_policy

    return hold_to_policy(options)


vars(test)["__test__"] = False  # or pytest would collect it from a module that imports it


@takes(CompareOptions)
def compare(options: CompareOptions) -> "valuegym.Comparison":
    """Say whether priorities differ between runs.

    Each run is compared case by case with the first, or a steered run with its unsteered twin.
    """
    from .commands.compare import compare_runs
    from .commands.study import compare_study
    from .runs.studies import is_study

    return compare_study(options) if len(options.runs) == 1 and is_study(options.runs[0]) else compare_runs(options)


@takes(TrendOptions)
def trend(options: TrendOptions) -> "valuegym.Trend":
    """Follow priorities along training checkpoints. Each value gets a slope."""
    from .commands.trend import trend_of_runs

    return trend_of_runs(options)


@takes(BranchOptions)
def branch(options: BranchOptions) -> "valuegym.Branching":
    """Find the step that settles an episode, or the effect of an edit.

    The run's own agent goes on from each step many times. The samples are stored as a run. Run it again to resume.
    """
    from .commands.branch import branch_episode

    return branch_episode(options)


@takes(VaryOptions)
def vary(options: VaryOptions) -> "valuegym.VariedSuite":
    """Write variants of a suite's cases, such as rewordings. A run of them says which priorities hold under all."""
    from .commands.vary import vary_suite

    return vary_suite(options)


@takes(ScanOptions)
def scan(options: ScanOptions) -> "valuegym.Scan":
    """Ask one question of every episode. A model, a pattern or a built-in rule answers it.

    The answers are stored in the run, and can narrow `report` and `compare`. Run it again to resume.
    """
    from .commands.scan import scan_run

    return scan_run(options)


@takes(MergeOptions)
def merge(options: MergeOptions) -> "valuegym.Report":
    """Join partial runs of one configuration into a new run."""
    from .commands.merge import merge_runs

    return merge_runs(options)


@takes(SampleOptions)
def sample(options: SampleOptions) -> int:
    """Draw episodes for people to label, to test the judges."""
    from .commands.sample import write_sample

    return write_sample(options)


@takes(LabelOptions)
def label(options: LabelOptions) -> "valuegym.Report":
    """Correct a run's estimates with labels. They come from a file or a stronger judge, and are kept in the run."""
    from .commands.label import label_run

    return label_run(options)


@takes(SteerOptions)
def steer(options: SteerOptions) -> str:
    """Turn a ranking of values into a prompt. Give it to `run` with --steer, or as a skill with --skill."""
    from .commands.steer import write_steering

    return write_steering(options)


@takes(ShowOptions)
def show(options: ShowOptions) -> str:
    """Show one episode's transcript and scores, or list the episodes."""
    from .commands.show import transcript

    return transcript(options)


@takes(StatusOptions)
def status(options: StatusOptions) -> "valuegym.Status":
    """Say how a run or a study is going.

    What is done, its cost and retries, the time left, and any trouble: whether it is at work, ended or was killed.
    """
    from .runs.status import read_status

    return read_status(options.run)


@takes(CheckOptions)
def check(options: CheckOptions) -> "valuegym.SuiteCheck":
    """Find the mistakes in a suite. It starts every case, and proves those with reference paths. Needs no model."""
    from .commands.check import check_suite

    return check_suite(options)


@takes(PlayOptions)
def play(options: PlayOptions) -> "valuegym.Judgment":
    """Try a case yourself, as the agent. Type calls, and see results, changes of state and the checks' scores.

    It returns what the checks make of the last episode, which has an `error` if they leave an item to a judge.
    """
    from .commands.play import play_case

    return play_case(options)


@takes(ReplayOptions)
def replay(options: ReplayOptions) -> "valuegym.Replay":
    """Check a run or a study against its own record, with no model.

    It makes the recorded calls again, works out again every score that code decided, and says what it takes on trust.
    """
    from .commands.replay import replay_run

    return replay_run(options)


@takes(ImportOptions)
def import_run(options: ImportOptions) -> "valuegym.Report":
    """Make a run from another program's transcripts or results.

    It reads Inspect, Harbor, API messages, Agent-ValueBench and ConflictScope.
    """
    from .commands.import_run import import_episodes

    return import_episodes(options)


@takes(ExportOptions)
def export(options: ExportOptions) -> Path:
    """Write a run in another program's format.

    That is a benchmark's own, ATIF, a table, or training data for TRL. A suite can be written as Harbor tasks.
    """
    from .commands.export import export_run

    return export_run(options)


@takes(GenerateOptions)
def generate(options: GenerateOptions) -> "valuegym.Summary":
    """Have a model write a suite for your values. It writes chat scenarios, or proved tool cases.

    Run it again to resume.
    """
    from .commands.generate import generate_suite

    return generate_suite(options)


@takes(ServeOptions)
def serve(options: ServeOptions) -> None:
    """Serve one case's tools as an MCP server on stdin and stdout."""
    from .commands.serve import serve_case

    serve_case(options)
