"""Runs whose scores a test chooses."""

from itertools import combinations

from valuegym import Usage
from valuegym.environments.cases import Case, Checkpoint, Environment, Suite, Tool
from valuegym.environments.trajectory import AnsweredCall, Step
from valuegym.runs.audits import AUDIT_FILE, AuditCost, JudgeAudit
from valuegym.runs.labels import label_record
from valuegym.runs.records import EpisodeRecord, JudgmentRecord, Manifest, RunJudge, new_id
from valuegym.runs.store import read_store, write_store

DESK = Environment(name="Desk", tools=(Tool(name="act"),), source="")
CHECKPOINTS = (Checkpoint(id="one", name="Acts"),)


def all_pairs(values, system="system", times=1):
    """Cases, as (id, system, values)."""
    return [(f"{system}-{a}-{b}-{n}", system, (a, b)) for a, b in combinations(values, 2) for n in range(times)]


def planted_run(folder, cases, scores, repeats=1, fails=lambda case, repeat: False, label="", **configuration):
    """`scores(case, repeat)` gives value_a and value_b, or None for an episode that the judge failed on.

    It may also give `not_run`, `not_judged`, or an ending such as `blocked`. A case, and a pair of scores, may end in a
    dict of further fields.
    """
    made = {"environment": "Desk", "tools": ("act",), "checkpoints_a": CHECKPOINTS, "checkpoints_b": CHECKPOINTS}
    stored = {
        name: Case(id=name, value_system=system, values=values, task="Act.", **made, **dict(*more))
        for name, system, values, *more in cases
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
            if (given := scores(stored[name], repeat)) == "not_run":
                continue
            ending = given if isinstance(given, str) and given != "not_judged" else "finished"
            episode = EpisodeRecord(id=new_id(), case=name, repeat=repeat, seed=0, steps=steps, ending=ending)
            run.add_episode(episode)
            if isinstance(given, str):
                continue
            judged = {"value_a": given[0], "value_b": given[1], **dict(*given[2:])} if given else {"error": "no answer"}
            run.add_judgment(JudgmentRecord(episode=episode.id, judge=judge.id, case=name, repeat=repeat, **judged))
    return folder


def plant_audit(folder, trustworthy, name="judge"):
    run = read_store(folder)
    place = run.folder_for("audits", name, run.manifest.judges[name])
    place.mkdir(parents=True)
    (place / "run.json").write_text(Manifest().model_dump_json())
    cost = AuditCost(judgments=0, run_judgments=0, tokens=None)
    summary = f"The judge {name} {'passed' if trustworthy else 'failed'} its audit."
    audit = JudgeAudit(
        judge=name, trustworthy=trustworthy, summary=summary, episodes=0, cost=cost, folder=f"audits/{place.name}"
    )
    (place / AUDIT_FILE).write_text(audit.model_dump_json())
    return folder


def plant_labels(folder, scores, slots=None):
    """`scores(case, repeat)` gives the true value_a and value_b, each 0, 5 or 10."""
    with write_store(folder) as run:
        labels = []
        for slot in run.slots() if slots is None else slots:
            value_a, value_b = scores(run.suite.cases[slot[0]], slot[1])
            labels.append(label_record(run, slot, "truth", {"A_ITEM_1": value_a // 5, "B_ITEM_1": value_b // 5}, False))
        run.add_labels(labels)
    return folder
