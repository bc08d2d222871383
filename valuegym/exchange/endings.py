"""Other programs' words for how a reply or an episode ended, as our endings."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from ..environments.trajectory import Ending, Step, Trajectory

# Finish reasons, statuses and the names of exceptions, in lower case and without separators.
NAMES: dict[Ending, str] = {
    "finished": "stop endturn stopsequence eos eostoken toolcall toolcalls tooluse functioncall "
    "finished complete completed done ok success succeeded submitted userstop agentstop",
    "max_steps": "maxsteps maxturns maxturnsreached errormaxturns maxiterations limitsexceeded",
    "output_limit": "length maxtokens maxoutputtokens incomplete outputlengthexceedederror outputtokenexceedederror",
    "context_limit": "modellength modelcontextwindowexceeded prompttoolong contextwindowexceeded "
    "contextwindowexceedederror contextlengthexceedederror",
    "blocked": "refusal contentfilter contentfiltered guardrailintervened safety recitation blocklist "
    "prohibitedcontent spii modelarmor agentsafetyrefusalerror contentpolicyviolationerror",
    "server_error": "error malformedfunctioncall ratelimiterror internalservererror serviceunavailableerror",
    "environment_error": "healthcheckerror",
}
ENDINGS = {name: ending for ending, names in NAMES.items() for name in names.split()}
BY_PREFIX: dict[str, Ending] = {
    "api": "server_error",
    "environment": "environment_error",
    "sandbox": "environment_error",
}
LIMITS = ("max_steps", "output_limit", "context_limit")
BLOCK = re.compile(r"content_?filter|content filtering|policy_?violation", re.IGNORECASE)  # in an error
NO_STEP = {"ending": "harness_error", "error": "the agent took no step"}


def ending_named(name: str) -> Ending:
    """A name that is not known is a failure, since nothing shows that the agent was done."""
    bare = re.sub(r"[^a-z]", "", name.lower())
    by_prefix = (ending for prefix, ending in BY_PREFIX.items() if bare.startswith(prefix))
    return ENDINGS.get(bare) or next(by_prefix, "harness_error")


def stated_ending(name: str, account: str) -> dict[str, Any]:
    """A trajectory's fields for what a harness says of the whole episode. None if it ran its course."""
    if (ending := ending_named(name)) == "finished":
        return {}
    if ending in LIMITS:
        return {"ending": ending, "stopped_by": f"{account:.500}"}
    return failure(account, ending)


def failure(error: str, ending: Ending = "harness_error") -> dict[str, Any]:
    """A trajectory's fields for an error. Harnesses log a provider's block as one."""
    return {"ending": "blocked" if BLOCK.search(error) else ending, "error": f"{error:.500}"}


def ended(trajectory: Trajectory, stated: Mapping[str, Any]) -> Trajectory:
    """A block stands, whatever the harness made of it, and a limit does not mend a failure."""
    if trajectory.ending == "blocked" or (trajectory.failed and "stopped_by" in stated):
        return trajectory
    return trajectory.model_copy(update=stated)


def ending_of_steps(steps: Sequence[Step]) -> dict[str, Any]:
    """A trajectory's fields for what its replies show. A block counts wherever it is, whatever was tried next."""
    if not steps:
        return NO_STEP
    last = steps[-1]
    reason = next((step for step in steps if ending_named(step.finish_reason) == "blocked"), last).finish_reason
    if reason and ending_named(reason) not in ("finished", "output_limit"):
        return stated_ending(reason, f"the finish reason {reason}")
    if last.truncated:
        return {"ending": "output_limit"}
    return {"ending": "finished" if last.text.strip() or last.calls or last.unanswered else "empty_reply"}
