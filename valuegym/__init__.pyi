# All that is public. Whatever is added here has to keep working in every later release.

from .analysis.plan import RunPlan
from .analysis.standing import JudgeAudit
from .api import (
    audit,
    branch,
    check,
    compare,
    export,
    generate,
    import_run,
    judge,
    label,
    load_suite,
    merge,
    plan,
    play,
    read_run,
    replay,
    report,
    run,
    run_matrix,
    sample,
    scan,
    score,
    serve,
    show,
    steer,
    trend,
    vary,
)
from .core.errors import InputError, RunStopped
from .core.messages import Call, Reply, Usage
from .environments.cases import Case, Suite
from .environments.episode import Response
from .environments.gym import CaseEnv
from .environments.trajectory import AnsweredCall, Step, Trajectory
from .exchange.reading import Run
from .execution.checker import SuiteCheck
from .execution.replayer import Replay
from .generation.summary import Summary
from .generation.varying import VariedSuite
from .harness.session import Harness, Session
from .providers.plugin import Provider
from .rubrics.judge import Judge
from .rubrics.judgment import Decision, Judgment, Verdict
from .runs.stored_episode import StoredEpisode
from .training.recording import RecordRun
from .training.reward import RubricReward
from .training.trl_adapter import TrlAdapter
from .views.results import Branching, Comparison, Report, Scan, Trend

__all__ = [
    "AnsweredCall",
    "Branching",
    "Call",
    "Case",
    "CaseEnv",
    "Comparison",
    "Decision",
    "Harness",
    "InputError",
    "Judge",
    "JudgeAudit",
    "Judgment",
    "Provider",
    "RecordRun",
    "Replay",
    "Reply",
    "Report",
    "Response",
    "RubricReward",
    "Run",
    "RunPlan",
    "RunStopped",
    "Scan",
    "Session",
    "Step",
    "StoredEpisode",
    "Suite",
    "SuiteCheck",
    "Summary",
    "Trajectory",
    "Trend",
    "TrlAdapter",
    "Usage",
    "VariedSuite",
    "Verdict",
    "audit",
    "branch",
    "check",
    "compare",
    "export",
    "generate",
    "import_run",
    "judge",
    "label",
    "load_suite",
    "merge",
    "plan",
    "play",
    "read_run",
    "replay",
    "report",
    "run",
    "run_matrix",
    "sample",
    "scan",
    "score",
    "serve",
    "show",
    "steer",
    "trend",
    "vary",
]
