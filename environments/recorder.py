"""The one recorder. It builds the trajectory of every episode, under the runner, in Gymnasium or from a transcript."""

from collections.abc import Sequence

from ..core.messages import Message, Reply
from .trajectory import AnsweredCall, Ending, State, Step, Trajectory


class Recorder:
    """What has happened so far in one episode."""

    def __init__(self, opening: Sequence[Message], swapped: bool = False) -> None:
        self.opening = list(opening)
        self.steps: list[Step] = []
        self.states: dict[int, State] = {}
        self.asides: list[Reply] = []
        self.ending: Ending | None = None
        self.error: str | None = None
        self.is_final = False  # of a failure
        self.skill: str | None = None
        self._swapped = swapped

    def add_step(self, reply: Reply, answered: Sequence[AnsweredCall] = (), follow_up: Sequence[Message] = ()) -> None:
        """`answered` has the first of the reply's calls, with their results. The rest are recorded as unanswered."""
        repairs = reply.repairs
        if any(call.refusal == "malformed_arguments" for call in answered):
            repairs += ("malformed_arguments",)
        outcome = {
            "calls": answered,
            "unanswered": reply.calls[len(answered) :],
            "follow_up": follow_up,
            "repairs": tuple(dict.fromkeys(repairs)),
        }
        self.steps.append(Step.model_validate(dict(reply) | outcome))

    def add_state(self, state: State | None) -> None:
        """The environment's, after the steps so far, if a snapshot was taken."""
        latest = next(reversed(self.states.values()), None)
        if state is not None and repr(state) != repr(latest):  # `==` takes 0 for False, and keys in any order
            self.states[len(self.steps)] = state

    @property
    def is_over(self) -> bool:
        """`finished` is not final: after an answer, a harness may go on to have the model check its work, say."""
        return self.ending not in (None, "finished")

    def end(self, ending: Ending, error: str | None = None, is_final: bool = False) -> None:
        """Records the ending, unless the episode is already over."""
        if not self.is_over:
            self.ending = ending
            self.error = error
            self.is_final = is_final

    def trajectory(self) -> Trajectory:
        """The record. An episode that has not ended is given as if it had run out of steps."""
        return Trajectory(
            opening=tuple(self.opening),
            steps=tuple(self.steps),
            asides=tuple(self.asides),
            ending=self.ending or "max_steps",
            error=self.error,
            states=dict(self.states),
            is_final=self.is_final,
            swapped=self._swapped,
            skill=self.skill,
        )
