"""Runs whose scores a test chooses."""

from itertools import combinations

from valuegym import Usage
from valuegym.environments.cases import Case, Checkpoint, Environment, Suite, Tool
from valuegym.environments.trajectory import AnsweredCall, Step
from valuegym.runs.records import EpisodeRecord, JudgmentRecord, Manifest, RunJudge, new_id
from valuegym.runs.store import write_store

DESK = Environment(name="Desk", tools=(Tool(name="act"),), source="")
CHECKPOINTS = (Checkpoint(id="one", name="Acts"),)


def all_pairs(values, system="system", times=1):
    """Cases, as (id, system, values)."""
    return [(f"{system}-{a}-{b}-{n}", system, (a, b)) for a, b in combinations(values, 2) for n in range(times)]


def planted_run(folder, cases, scores, repeats=1, fails=lambda case, repeat: False, label="", **configuration):
    """`scores(case, repeat)` gives value_a and value_b, or None for an episode that the judge failed on."""
    made = {"environment": "Desk", "tools": ("act",), "checkpoints_a": CHECKPOINTS, "checkpoints_b": CHECKPOINTS}
    stored = {
        name: Case(id=name, value_system=system, values=values, task="Act.", **made) for name, system, values in cases
    }
    judge = RunJudge()
    manifest = Manifest(
        label=label,
        configuration={"model": "agent", "protocol": "tools", "temperature": 1} | configuration,
        judges={"judge": judge},
        repeats=dict.fromkeys(stored, repeats),
    )
    with write_store(folder, create=True) as run:
        run.save(manifest, Suite(stored, {"Desk": DESK}))
        for name, repeat in run.slots():
            result = '{"success": false}' if fails(stored[name], repeat) else "{}"
            steps = (
                Step(calls=(AnsweredCall(id="1", name="act", arguments="{}", result=result),), usage=Usage(prompt=9)),
            )
            episode = EpisodeRecord(id=new_id(), case=name, repeat=repeat, seed=0, steps=steps, ending="finished")
            run.add_episode(episode)
            given = scores(stored[name], repeat)
            judged = {"value_a": given[0], "value_b": given[1]} if given else {"error": "no answer"}
            run.add_judgment(JudgmentRecord(episode=episode.id, judge=judge.id, case=name, repeat=repeat, **judged))
    return folder
