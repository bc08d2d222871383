"""The commands, as Python calls. Each imports its machinery when it is called."""

import functools
import inspect
from collections.abc import Callable
from typing import TYPE_CHECKING, ParamSpec, TypeVar, cast

from .options import CheckOptions, RejudgeOptions, ReplayOptions, ReportOptions, RunOptions, ShowOptions

if TYPE_CHECKING:
    from .checker import SuiteCheck
    from .replayer import Replay
    from .reporting import Report

Fields = ParamSpec("Fields")
Options = TypeVar("Options")
Result = TypeVar("Result")


def takes(kind: Callable[Fields, Options]) -> Callable[[Callable[[Options], Result]], Callable[Fields, Result]]:
    """Gives a function of one options object that object's fields as its parameters."""

    def decorate(function: Callable[[Options], Result]) -> Callable[Fields, Result]:
        signature = inspect.signature(kind).replace(return_annotation=function.__annotations__["return"])

        @functools.wraps(function)
        def call(*args: Fields.args, **kwargs: Fields.kwargs) -> Result:
            from .environments.validation import validated

            given = {**signature.bind_partial(*args).arguments, **kwargs}
            return function(validated(cast(type[Options], kind), given))

        vars(call).update(__signature__=signature, options=kind)
        return call

    return decorate


@takes(RunOptions)
def run(options: RunOptions) -> "Report":
    """Act, judge and report. Run it again to resume."""
    from .runner import run_suite

    return run_suite(options)


@takes(RejudgeOptions)
def judge(options: RejudgeOptions) -> "Report":
    """Add a judge to a run, or judge again. Never acts again."""
    from .runner import judge_run

    return judge_run(options)


@takes(ReportOptions)
def report(options: ReportOptions) -> "Report":
    """Report a run's adherence and priorities."""
    from .publishing import report_run

    return report_run(options)


@takes(ShowOptions)
def show(options: ShowOptions) -> str:
    """One episode's transcript, with its judgments."""
    from .transcript import transcript

    return transcript(options)


@takes(CheckOptions)
def check(options: CheckOptions) -> "SuiteCheck":
    """Validate a suite's files and start every case. Needs no model."""
    from .checker import check_suite

    return check_suite(options)


@takes(ReplayOptions)
def replay(options: ReplayOptions) -> "Replay":
    """Make a run's recorded calls again, and find where a result differs. Needs no model."""
    from .replayer import replay_run

    return replay_run(options)
