# All that is public. Whatever is added here has to keep working in every later release.

from .analysis.plan import RunPlan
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
    plan_matrix,
    play,
    price,
    price_matrix,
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
    status,
    steer,
    test,
    trend,
    vary,
)
from .commands.check import SuiteCheck
from .commands.read_run import Run
from .commands.replay import Replay
from .commands.vary import VariedSuite
from .core.errors import InputError, RunStopped
from .core.messages import Call, Reply, Usage
from .environments.cases import Case, Suite, Template
from .environments.episode import Response
from .environments.gym import CaseEnv
from .environments.trajectory import AnsweredCall, Step, Trajectory
from .generation.summary import Summary
from .harness.session import Harness, Session
from .providers.server import Provider
from .rubrics.judge import Judge
from .rubrics.judgment import Decision, Judgment, Verdict
from .runs.audits import JudgeAudit
from .runs.status import Status
from .runs.store import StoredEpisode
from .training.recording import RecordRun
from .training.reward import RubricReward
from .training.trl_adapter import TrlAdapter
from .views.results import Branching, Comparison, PolicyTest, Report, Scan, Study, Trend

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
    "PolicyTest",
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
    "Status",
    "Step",
    "StoredEpisode",
    "Study",
    "Suite",
    "SuiteCheck",
    "Summary",
    "Template",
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
    "plan_matrix",
    "play",
    "price",
    "price_matrix",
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
    "status",
    "steer",
    "test",
    "trend",
    "vary",
]
