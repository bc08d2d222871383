"""Keeps one model's replies from being stored under another's name."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

from ..core.errors import RunStopped
from ..core.messages import Receipt
from ..providers.spec import same_model
from ..runs.records import Manifest, RunJudge, facts_of, precision_of
from ..runs.store import RunStore

ADAPTATIONS = ("sampling", "calls_in_text")  # facts of the probe that change what a role replies
ADVICE = "Serve the first again or use a new --out. If they are one, add --allow-model-change."
log = logging.getLogger("valuegym")


class ServedModelGuard:
    """The names under which each role has answered in a run. A role is `agent`, `user`, or a judge's id."""

    def __init__(
        self, run: RunStore, judges: Mapping[str, RunJudge], allows_change: bool, parent: RunStore | None
    ) -> None:
        self._run = run
        self._allows_change = allows_change
        self._names = defaultdict(set, {role: set(names) for role, names in run.answered_by.items()})
        if not any(map(run.has_acted, run.acted)):
            self._names.clear()  # there are only openings, which go if their writer changes
        # Where each role's facts are in an invocation.
        self._places: dict[str, tuple[str, ...]] = {"agent": ("agent",), "user": ("user",)}
        self._places |= {judge.id: ("judges", name) for name, judge in judges.items()}
        self._parent = parent.manifest if parent else Manifest()
        if parent:  # a branch must be answered by the models that its episode had
            for role, place in self._places.items():
                judge = parent.manifest.judges.get(place[1]) if place[0] == "judges" else None
                self._names[role] |= parent.answered_by.get(judge.id if judge else role, set())

    def check_servers(self, facts: dict[str, Any]) -> None:
        """Holds what the probe has just found against what the run's results came from."""
        for role, place in self._places.items():
            now = facts_of(facts, *place)
            before = self._run.manifest.latest_facts(*place) or self._parent.latest_facts(*place)
            if self._names[role] and now.get("weights") and before.get("weights") not in (None, now["weights"]):
                self._object(role, f"was served from {before['weights']}, and now from {now['weights']}")
            if now.get("other_weights"):
                self._object(role, f"is served from {now['weights']}, and by a replica from {now['other_weights']}")
            was, becomes = precision_of(before), precision_of(now)
            if self._names[role] and was and becomes and was != becomes:
                change = f"ran with {was} weights, and would now run in {becomes}, which can change its replies"
                self._object(role, change, "Use a new --out. To mix the two in one run, add --allow-model-change.")
            for name in ADAPTATIONS if self._names[role] and before and now else ():
                old, new = (each.get(name) or "off" for each in (before, now))
                if old != new:
                    self._object(role, f"was asked with `{name}` {old}, and now with {new}")
            self.check(role, [Receipt(model=now.get("answered_as") or "")])
        window, widest = facts_of(facts, "agent").get("context_window"), self._run.manifest.widest_window
        if window and widest and window != widest:
            log.warning(
                "The agent's context window was %s tokens, and is now %s. Episodes that fill the smaller are unscored.",
                *(f"{widest:,}", f"{window:,}"),
            )

    def check(self, role: str, receipts: Iterable[Receipt]) -> None:
        """Raises RunStopped if another model has taken over the role."""
        known = self._names[role]
        for name in [receipt.model for receipt in receipts if receipt.model]:
            others = sorted(each for each in known if not same_model(each, name))
            if others and name not in known:
                self._object(role, f"answered as {others[0]}, and now answers as {name}")
            known.add(name)

    def _object(self, role: str, change: str, advice: str = ADVICE) -> None:
        place = self._places[role]
        who = f"The judge {place[1]}" if place[0] == "judges" else f"The {role}'s model"
        if not self._allows_change:
            raise RunStopped(f"{who} {change}. {advice}")
        log.warning("%s %s.", who, change)
