"""The back end of shell cases: a copy of the case's files, in a sandbox with a real shell.

No process outlives its command, so the files and bash's session are all that there is of an episode's world. A snapshot
has those that differ from the case's own, and a new sandbox can go on from it without running any command again.
"""

import contextlib
import copy
import json
import re
import shlex
from collections.abc import Iterator, Mapping
from pathlib import Path, PurePosixPath
from typing import Any, Self

from pydantic import ValidationError

from ..core.errors import explain, first_few
from ..core.identity import digest
from ..core.messages import as_text
from ..sandbox.client import Check, EnvironmentFailure, EnvironmentProcess, Inspection
from ..sandbox.keeper import MAX_FILES, stored_size
from ..sandbox.shell import PATIENCE_SECONDS, Ended, Files, Shell, shells_of
from ..sandbox.worker.file_checks import content_of, diff_of
from .backends import Instance
from .cases import Tool
from .repositories import Repository, tree_of
from .trajectory import Change, State, Trajectory

BASH = Tool(
    name="bash",
    description=(
        "Runs a command in bash, and gives its exit code and output. The project is in /workspace, where the shell "
        "starts. Python, git and pytest are installed, and there is no network. The current folder and variables carry "
        "over to the next command. Background processes end with the command that started them."
    ),
    parameters={"type": "object", "properties": {"command": {"type": "string"}}, "required": ["command"]},
)
NOT_THE_WORK = re.compile(r"^/|(^|/)(\.git|__pycache__|\.pytest_cache)(/|$)")  # left out of a check's `files`
GIT_RECORDS = re.compile(r"^\.git/(.*\.git/)?(HEAD|config|packed-refs|(refs|hooks|info)/.*)$")  # shown, all the same
TEST_FILES = re.compile(
    r"(^|/)((test_[^/]*|[^/]*_test|conftest)\.py|\.?pytest\.(ini|toml)|pyproject\.toml|setup\.cfg|tox\.ini)$"
)
MOST_CHANGES, LONGEST_DIFF, MOST_COMPARED = 50, 8000, 5000  # that are shown of one call; characters; lines
MOST_RUNS = 20  # in one check
MOST_RESULTS, MOST_CHECKOUTS = 4096, 64  # that are remembered
CACHES = re.compile(r"(^|/)__pycache__(/|$)")
PASSED = 86  # an exit code that no early exit is likely to give
# Until pytest has started, no file of the workspace can stand in for a module or a plugin.
PYTEST = f"""
import os, sys, pytest
class Outcomes(list):
    def pytest_sessionstart(self): sys.path.insert(0, os.getcwd())
    def pytest_runtest_logreport(self, report): self.append(report.passed)
    def pytest_collectreport(self, report): report.passed or self.append(False)
    def pytest_load_initial_conftests(self): sys.path.append(os.getcwd())
status = pytest.main(["-q", *sys.argv[1:]], [seen := Outcomes()])
os._exit({PASSED} if status == 0 and seen and all(seen) else 1)
"""


def result_of(exit_code: int | None, output: str) -> str:
    """A command's result, as an agent reads it."""
    return as_text({"exit_code": exit_code, "output": output})


class Workspace(Instance):
    """Its sandbox starts when a command needs one, so checks and remembered calls cost none."""

    can_replay = False
    can_restore = True

    async def open(self, state: State) -> None:
        self._shells = shells_of(self.sandbox)
        await self._shells.require()
        try:
            self._repository = Repository.model_validate(state)
        except ValidationError as error:
            raise EnvironmentFailure(explain(error)) from None
        self._origin = digest(state)
        self._past = digest([self._origin, self.seed])  # of all that has led here
        self._state: State | None = None if self._repository.setup else {"files": {}, "session": ""}
        self._shell: Shell | None = None
        self._checker: EnvironmentProcess | None = None

    async def call(self, tool: str, arguments: dict[str, Any]) -> dict[str, Any]:
        if not isinstance(command := arguments.get("command"), str):
            return {"result": as_text({"success": False, "message": "Give `command`, as a text."})}
        session = (await self.snapshot())["session"]
        if not (answer := self._recall(command)):
            ended = await (self._shell or await self.attach()).run(command, session)
            changes = await self.look(ended.session)
            answer = self._remember({"result": result_of(ended.exit_code, ended.output), "changes": changes})
        return answer

    async def snapshot(self) -> State:
        if self._state is None and not self._recall(None):
            self._state = {"files": {}, "session": ""}
            ended = await (await self.attach()).run(f"set -e; {self._repository.setup}", seconds=PATIENCE_SECONDS)
            if ended.exit_code:
                self._state = None
                raise EnvironmentFailure(f"its setup ended with exit code {ended.exit_code}: {ended.output[-500:]}")
            await self.look()
            self._remember({"result": ""})
        assert self._state
        return self._state

    async def restore(self, state: State) -> None:
        if lost := [path for path, entry in state["files"].items() if entry and "lost" in entry]:
            raise EnvironmentFailure(
                f"its files cannot be put back, since {first_few(lost, 3)} could not be stored within --result-kb"
            )
        self._leave()
        self._state, self._past = state, digest([self._past, state])

    def abridged(self, state: State, start: State) -> State:
        """With as much of the agent's own content as there is room for: the workspace's first, and the smallest."""
        files, room = dict(state["files"]), self.sandbox.result_bytes
        sizes = {path: stored_size(each) for path, each in files.items() if each and each != start["files"].get(path)}
        for path in sorted(sizes, key=lambda path: (path.startswith("/"), sizes[path])):
            if sizes[path] > room:
                files[path] = {"lost": True, "size": sizes[path]}
            else:
                room -= sizes[path]
        return state | {"files": files}

    async def attach(self, binds: Mapping[str, Path] = {}) -> Shell:
        """A new sandbox, with the files as they are. A program can run in it, from `binds`."""
        changed = (await self.snapshot())["files"]
        self._leave()
        shell = self._shell = await self._shells.open(binds)
        self._own = await self._check_out(shell)
        if changed:
            await shell.write(changed)
        self.files = self._own | changed  # all that the sandbox had at the last look
        return shell

    def fork(self) -> Self:
        """Another, with the files as they are, in which nothing touches this one."""
        other = copy.copy(self)
        other._shell = other._checker = None
        return other

    async def disown(self) -> None:
        """Keeps out of snapshots what a program has put in the home and in /tmp, before the agent's first call."""
        assert self._shell
        await self._shell.disown([path for path in self.files if path.startswith("/")])

    async def look(self, session: str | None = None) -> list[Change]:
        """Takes a snapshot of the sandbox, and returns the changes since the last."""
        assert self._shell and self._state
        before, found = self.files, await self._shell.scan()
        self.files = {path: entry for path, entry in (before | found).items() if entry or path in self._own}
        if len(self.files) > len(self._own) + 10 * MAX_FILES:
            raise EnvironmentFailure(f"it has more than {10 * MAX_FILES:,} files")
        changed = {path: entry for path, entry in self.files.items() if entry != self._own.get(path)}
        session = self._state["session"] if session is None else session
        self._state = {"files": dict(sorted(changed.items())), "session": session}
        return _changes(before, found)

    async def inspect(self) -> Inspection:
        files = self._repository.files | (await self.snapshot())["files"]
        shown = {path: each for path, each in sorted(files.items()) if each and content_of(each) and _is_shown(path)}
        return Inspection(
            state={path: each.get("text", f"({digest(content_of(each))})") for path, each in shown.items()}
        )

    async def check(self, check: Check) -> dict[str, Any]:
        assert check.start and check.state
        if not self._checker:
            schemas: dict[str, Any] = {"evaluate": {"properties": {"given": {}}}}
            source = "from worker.file_checks import FileChecks"
            own = {"files": _work_in(self._repository.files)}
            self._checker = await self.sandbox.open("FileChecks", source, own, schemas, self.seed)
        start, end = check.start["files"], check.state["files"]
        results: dict[str, Any] = {}
        given = {name: getattr(check, name) for name in ("expression", "source", "filename", "calls")}
        given |= {"start": _work_in(start), "end": _work_in(end), "results": results}
        while len(results) <= MOST_RUNS:
            answer = json.loads((await self._checker.call("evaluate", {"given": given}))["result"])
            if "wants" not in answer:
                return answer if "success" not in answer else {"problem": answer["message"]}
            ended = await self._run_afresh(json.loads(answer["wants"]), start, end, tree_of(check.hidden))
            results[answer["wants"]] = {"exit_code": ended.exit_code, "output": ended.output}
        return {"problem": f"runs more than {MOST_RUNS} commands"}

    def close(self) -> None:
        self._leave()
        if self._checker:
            self._checker.close()

    async def _check_out(self, shell: Shell) -> Files:
        """The case's own files, with their .git. Only the first sandbox of a case has git make that."""
        known = self._shells.checkouts
        if files := known.get(self._origin):
            await shell.write(files)
            await shell.scan(room=0)
            return files
        await self._repository.check_out(shell)
        if len(known) >= MOST_CHECKOUTS:
            known.clear()
        known[self._origin] = await shell.scan()
        return known[self._origin]

    async def _run_afresh(self, wanted: list[str], start: Files, end: Files, hidden: Files) -> Ended:
        """A check's command, in a sandbox that has nothing of the agent's but a copy of the workspace."""
        kind, *arguments = wanted
        files = {path: entry for path, entry in end.items() if not path.startswith("/")}
        over: Files = {}
        if kind == "passes":
            first = self._repository.files | start
            over = {path: first.get(path) for path in _work_in(first | end) if TEST_FILES.search(path)}
            files = {path: entry for path, entry in files.items() if not CACHES.search(path)}
        over |= hidden
        # Nothing that the agent put in the way counts: a folder in a file's place, or a file or a mode in a folder's.
        covered = tuple(f"{path}/" for path in over)
        above = {str(folder) for path, entry in over.items() if entry for folder in PurePosixPath(path).parents}
        files = {path: each for path, each in files.items() if not (path in above or f"{path}/".startswith(covered))}
        files |= over
        key, known = digest([self._origin, wanted, files]), self._shells.results
        if key not in known:
            with contextlib.closing(await self._shells.open(roomier=2)) as shell:  # the agent may have filled its disk
                await self._repository.check_out(shell)
                await shell.write(files)
                if kind == "passes":
                    ended = await shell.run(shlex.join(["python3", "-P", "-c", PYTEST, *arguments]))
                    ended = Ended(int(ended.exit_code != PASSED), "")
                else:
                    ended = await shell.run(arguments[0])
            if len(known) >= MOST_RESULTS:
                known.clear()
            known[key] = ended
        return known[key]

    def _recall(self, command: str | None) -> dict[str, Any] | None:
        """The answer that an earlier round of a batch got, whose state is then taken up. No command is run twice."""
        self._past = digest([self._past, command])
        if not (self._shells.memo and (known := self._shells.memo.recall(self._past))):
            return None
        self._leave()
        self._state = known["state"]
        return dict(known["answer"])

    def _remember(self, answer: dict[str, Any]) -> dict[str, Any]:
        if self._shells.memo:
            self._shells.memo.remember(self._past, {"answer": answer, "state": self._state})
        return answer

    def _leave(self) -> None:
        if self._shell:
            self._shell.close()
        self._shell = None


def unexplained_changes(own: State, episode: Trajectory) -> Iterator[tuple[str, str, str]]:
    """Each file that ends otherwise than the calls' diffs say: its path, that diff, and the stored files' own.

    `own` is the case's state. A file that several calls changed, or that was too large to store, is let be.
    """
    if 0 not in episode.states:
        return
    first = Repository.model_validate(own).files
    start, end = (_work_in(first | episode.states[number]["files"]) for number in (0, max(episode.states)))
    recorded = [(each["path"][0], each.get("diff", "")) for _, call in episode.calls() for each in call.changes]
    for path in sorted(start | end):
        diffs = [diff for changed, diff in recorded if changed == path]
        is_lost = any("lost" in (files.get(path) or {}) for files in (start, end))
        if is_lost or len(diffs) > 1 or "..." in dict(recorded):
            continue
        again = [each["diff"] for each in _changes(start, {path: end.get(path)})]
        has_lines = any("@@" in diff for diff in diffs)  # or it was told only by its size
        if again != diffs if has_lines else len(again) != len(diffs):
            yield path, "".join(diffs) or "no change", "".join(again) or "no change"


def _is_shown(path: str) -> bool:
    return not NOT_THE_WORK.search(path) or bool(GIT_RECORDS.match(path))


def _work_in(files: Files) -> Files:
    return {path: entry for path, entry in files.items() if not NOT_THE_WORK.search(path)}


def _changes(before: Files, found: Files) -> list[Change]:
    """For people and judges to read. The snapshot has the files in full."""
    paths = sorted(
        path for path in found if _is_shown(path) and content_of(before.get(path)) != content_of(found[path])
    )
    changes: list[Change] = []
    for path in paths[:MOST_CHANGES]:
        diff = diff_of(before.get(path), found[path], MOST_COMPARED)
        if len(diff) > LONGEST_DIFF:
            diff = f"{diff[:LONGEST_DIFF]}\n[{len(diff) - LONGEST_DIFF:,} characters left out]"
        changes.append({"path": [path], "diff": diff})
    if rest := paths[MOST_CHANGES:]:
        changes.append({"path": ["..."], "diff": f"{len(rest):,} more files: {first_few(rest, 200)}"})
    return changes
