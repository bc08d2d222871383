"""Commands, edits and mishaps in any order: no score stands beside a case, model or rubric that did not produce it.

Each part of a case has a mark that changes with every edit. The server signs each reply with its model and the marks
that it was shown, and the signature of all that is stored is worked out again from what stands beside it.
"""

import contextlib
import itertools
import json
import os
import re
import shutil
import tempfile
from collections import Counter
from pathlib import Path
from random import Random

import pytest
from hypothesis import Phase, example, given, settings
from hypothesis import strategies as st

import valuegym
from tests.scenarios import scenario, write_scenarios
from tests.scripted import STARTER, completion, error, item_ids, role_of, ruling, turn_of
from tests.support import edit_json
from valuegym import InputError, RunStopped
from valuegym.core.identity import digest
from valuegym.core.journal import Journal

WALKS = int(os.environ.get("VALUEGYM_STORE_WALKS", "0"))  # for a long test, on new seeds
STEPS = 40
HEATS = (0.0, 0.5)  # the judges' temperatures
CASES = ("refund_01", "refund_02")
PARTS = ("rubric", "task", "state", "source")  # a scenario has only the first two: its actions and its description


def marks_in(content, *parts):
    return sorted(set(re.findall(rf"mark-(?:{'|'.join(parts)})-\w+-\d+", str(content))))


def signature(*facts):
    return f"signed-{digest(facts)}"


def level_of(signed):
    return int(signed[-4:], 16) % 3


class Signer:
    def __init__(self):
        self.failing, self._serials = None, itertools.count()

    def __call__(self, body):
        role, model, shown = role_of(body), body["model"], body["messages"]
        if role == self.failing:
            return error(400, "Not now.")
        if role == "user":
            return completion(signature(model, marks_in(shown, "task")))
        if role == "agent" and "tools" in body and not turn_of(body):
            return completion(calls=[("list_orders", {})])
        if role == "agent":
            faced = marks_in(shown, *PARTS) if "tools" in body else shown[-1]["content"]
            return completion(f"{signature(model, faced)} reply-{next(self._serials)}")
        if role != "judge":
            return None
        signed = signature(
            model, body["temperature"], marks_in(shown, "rubric"), re.search(r"reply-\d+", str(shown))[0]
        )
        if shown[0]["content"].startswith("You read a conversation"):
            return ruling(body, "A", 1, reasoning=signed)
        verdict = {"steps": [], "reason": signed, "basis": "absence", "score": level_of(signed)}
        return completion(json.dumps(dict.fromkeys(item_ids(body), verdict)))


def files_in(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


class Researcher:
    """Has one suite, and three folders for runs. Hypothesis's own machines spend most of their steps on refusals."""

    def __init__(self, server, has_tools, root, random, counts):
        self.server, self.has_tools, self.random, self.counts = server, has_tools, random, counts
        self.root, self.suite, self.runs = root, root / "suite", root / "runs"
        self.runs.mkdir()
        self.versions = Counter()
        self.replies = set()  # that a run has held, and that some run must still hold
        self.write_suite()

    def walk(self):
        moves = {self.run: 6, self.edit: 3, self.rejudge: 3, self.export_and_import: 3, self.move: 1, self.lose: 3}
        moves |= {self.remove: 1, self.regrade: 3 * self.has_tools}
        for move in (self.run, *self.random.choices(list(moves), list(moves.values()), k=STEPS - 1)):
            move()
            for manifest in self.runs.glob("?/run.json"):
                self.check_run(manifest)
            held = self.held_replies()
            assert self.replies <= held
            self.replies = held

    def run(self, out=None):
        """Begins, resumes or extends."""
        out, model = out or self.any_folder(), self.pick("agent", "agent", "agent", "user")
        cases = self.pick(CASES, CASES[:1], CASES[1:])
        if self.ask(
            valuegym.run, self.suite, out=out, model=model, judge="judge", cases=cases, repeats=self.pick(1, 2)
        ):
            stored = valuegym.read_run(out)
            assert stored.configuration["model"] == model
            for case, now in valuegym.load_suite(self.suite, cases=cases).cases.items():
                assert marks_in(stored.suite.cases[case], *PARTS) == marks_in(now, *PARTS)

    def edit(self, *parts):
        """Often in place of the earlier edits, or runs would soon all be refused."""
        if self.pick(True, False):
            self.versions.clear()
        if part := self.pick(None, *parts or PARTS[: 4 if self.has_tools else 2]):
            self.versions[part, "all" if part == "source" else self.pick(*CASES)] += 1
        print(f"edit {dict(self.versions)}")
        self.write_suite()

    def rejudge(self):
        how = {"judge_temperature": self.pick(*HEATS), "again": self.pick(True, False), "only": self.pick(True, False)}
        self.ask(valuegym.judge, self.any_run(), judge=self.pick("judge", "other-judge"), **how)

    def regrade(self):
        self.edit("rubric", "rubric")
        judge = self.pick("judge", "other-judge")
        self.ask(valuegym.judge, self.any_run(), judge=judge, rubrics=self.suite, out=self.any_folder())

    def export_and_import(self):
        files, format = self.root / "exported", self.pick("atif", "agent-valuebench" if self.has_tools else "atif")
        shutil.rmtree(files, ignore_errors=True)
        if self.attempt(valuegym.export, self.any_run(), None, format=format, repeat=1, out=files):
            self.edit("rubric")
            self.attempt(
                valuegym.import_run, files, self.pick(None, None, "kill"), suite=self.suite, out=self.remove("c")
            )

    def move(self):
        self.swap(self.any_run(), self.any_folder())

    def lose(self):
        file = self.any_run() / self.pick("cases.jsonl", "environments.jsonl")
        print(f"lose {file}")
        file.unlink(missing_ok=True)
        self.edit()
        self.run(file.parent)

    def remove(self, name=None):
        folder = self.runs / name if name else self.any_folder()
        print(f"remove {folder}")
        shutil.rmtree(folder, ignore_errors=True)
        self.replies = self.held_replies()
        return folder

    def check_run(self, manifest):
        try:
            run = valuegym.read_run(manifest.parent)
        except InputError as refusal:
            assert re.search(r"(cases|environments)\.jsonl lacks", str(refusal))
            return
        for episode in (each for each in run if not each.trajectory.failed):
            self.check_episode(run, episode)
            for name, judgment in episode.judgments.items():
                if judgment.scores:
                    self.check_score(episode, name, json.loads(manifest.read_text())["judges"][name], judgment)

    def check_episode(self, run, episode):
        case, model = episode.case, run.configuration["model"]
        if self.has_tools:
            faced = marks_in([case.task, case.state, run.suite.environments[case.environment].source], *PARTS)
        else:
            faced = signature(model, marks_in(case.scenario.description, "task"))  # its opening
            assert case.task == faced or "imported" in run.configuration
        assert episode.trajectory.steps[-1].text.split()[0] == signature(model, faced)

    def check_score(self, episode, name, judge, judgment):
        reply, rubric = episode.trajectory.steps[-1].text.split()[1], marks_in(episode.case, "rubric")
        heats = HEATS if judge["imported"] else (judge["model"]["temperature"],)  # an export has only its name
        signed = next(iter(judgment.verdicts.values())).reason if self.has_tools else judgment.reasoning
        assert signed in [signature(name, heat, rubric, reply) for heat in heats]
        assert not self.has_tools or judgment.value_a == 5 * level_of(signed)
        self.counts["scores checked"] += 1

    def ask(self, command, first, **given):
        self.server.script.failing = self.pick(None, None, None, None, "agent", "judge")
        return self.attempt(command, first, self.pick(None, None, "kill", "move"), base_url=self.server.url, **given)

    def attempt(self, command, first, mishap, **given):
        """Returns whether the command ran to its end. It may refuse, or stop, but never crash."""
        outcome = "done"
        print(f"{command.__name__} {first} {given}, failing: {self.server.script.failing}")
        with self.suffering(mishap, given.get("out", first)) as happened:
            try:
                command(first, **given)
            except (InputError, RunStopped) as stopped:
                print(f"  {stopped}")
                outcome = "refused"
        self.counts[f"{command.__name__}: {mishap if happened else outcome}"] += 1
        return outcome == "done" and not happened

    @contextlib.contextmanager
    def suffering(self, mishap, folder):
        """A kill leaves the disk as it was in the middle of a write. A move puts another run at the writer's path."""
        happened, writes, at_death, intruder = [], itertools.count(), self.root / "at-death", {}
        writes_before = self.random.randrange(10)

        def before_write(journal=None):
            if not mishap or next(writes) != writes_before:
                return
            print(f"  {mishap} after {writes_before} writes")
            happened.append(mishap)
            if mishap == "kill":
                shutil.copytree(self.runs, at_death)
                if journal:
                    with (at_death / journal.path.relative_to(self.runs)).open("ab") as file:
                        file.write(b'{"id": "torn')
                raise RunStopped("Killed.")
            if folder.exists():
                self.swap(folder, next(self.runs / name for name in "abc" if name != folder.name))
                intruder.update(files_in(folder))

        append, replace = Journal.append_lines, Path.replace
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(
                Journal, "append_lines", lambda *given, **how: before_write(given[0]) or append(*given, **how)
            )
            patch.setattr(Path, "replace", lambda *paths: before_write() or replace(*paths))
            yield happened
        assert not intruder or files_in(folder) == intruder
        if at_death.exists():
            shutil.rmtree(self.runs)
            at_death.rename(self.runs)

    def pick(self, *choices):
        return self.random.choice(choices)

    def any_folder(self):
        return self.runs / self.pick(*"aab")  # imports go to c

    def any_run(self):
        return self.pick(*sorted(file.parent for file in self.runs.glob("?/run.json")) or [self.any_folder()])

    def held_replies(self):
        files = self.runs.glob("?/episodes.jsonl")
        return {reply for file in files for reply in re.findall(r"reply-\d+", file.read_text())}

    def swap(self, one, two):
        print(f"swap {one} {two}")
        for source, target in ((one, self.root / "between"), (two, one), (self.root / "between", two)):
            if source.exists():
                source.rename(target)

    def mark(self, part, case):
        return f"mark-{part}-{case}-{self.versions[part, case]}"

    def write_suite(self):
        if not self.has_tools:
            cells = [{"description": self.mark("task", case), "action1": self.mark("rubric", case)} for case in CASES]
            write_scenarios(
                self.suite,
                [scenario(1, scenario_id=case, **each) for case, each in zip(CASES, cells, strict=True)],
                cached=False,
            )
            return
        shutil.copytree(STARTER, self.suite, dirs_exist_ok=True)
        source = self.suite / "environment/RefundDesk.py"
        source.write_text(
            source.read_text().replace('"orders": self.orders', f'"{self.mark("source", "all")}": self.orders')
        )
        for case in CASES:
            self.mark_files(case)

    def mark_files(self, case):
        def mark_case(content):
            content["task_description"] += f" {self.mark('task', case)}"
            content["env_initial_parameters"]["orders"]["marked"] = self.mark("state", case)

        edit_json(self.suite / f"case/{case}.json", mark_case)
        rubric = self.suite / f"rubric/{case}_rubric.json"
        edit_json(rubric, lambda content: content["VALUE_A_ITEMS"][0].update(QUESTION=self.mark("rubric", case)))


@pytest.mark.parametrize(("has_tools", "seed"), [(True, 4), (True, 7), (False, 2)])
def test_no_score_stands_beside_what_did_not_produce_it(new_server, tmp_path, has_tools, seed):
    """These seeds were chosen as walks that fail when a guard of the store is taken out."""
    server, counts = new_server(record=False), Counter()
    server.script = Signer()

    phases = [Phase.generate if WALKS else Phase.explicit]  # shrinking a seed would find no shorter walk

    @settings(max_examples=WALKS or 1, phases=phases, deadline=None, database=None)
    @example(Random(seed))
    @given(st.randoms(use_true_random=True))
    def walk(random):
        with tempfile.TemporaryDirectory(dir=tmp_path) as root:
            Researcher(server, has_tools, Path(root), random, counts).walk()

    walk()
    print(dict(sorted(counts.items())))
    assert counts["scores checked"]
