"""What a shell case starts from: its files, its git history and its setup, and how a sandbox is given them."""

import re
import shlex
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime, timedelta
from pathlib import PurePosixPath
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, model_validator

from ..core.record import Record, Text
from ..sandbox.client import EnvironmentFailure
from ..sandbox.keeper import HOME, Entry, pack, unpack
from ..sandbox.shell import PATIENCE_SECONDS, Files, Shell

FIRST_DATE = datetime(2026, 3, 2, 9, tzinfo=UTC)
# Files that were put back from a snapshot have new inodes, which git should not take for changes.
GIT_SETTINGS = """[user]
name = Agent
email = agent@example.com
[init]
defaultBranch = main
[core]
checkStat = minimal
trustCtime = false
[gc]
auto = 0
[maintenance]
auto = false
"""


def _inside(path: str) -> str:
    parts = PurePosixPath(path).parts
    if not parts or parts[0] in ("/", ".git") or ".." in parts or not path.isprintable():
        raise ValueError(f"{path!r} should be a path inside the workspace, and outside .git")
    return "/".join(parts)


def _author(text: str) -> str:
    if not re.fullmatch(r"[^<>\n]*\w[^<>\n]* <[^<>\n]+>", text):
        raise ValueError("should be written as Name <address>")
    return text


def _entry(given: Any) -> Any:
    """From a file's text, or a number that a template left as one."""
    if isinstance(given, str | int | float) and not isinstance(given, bool):
        return {"text": str(given), "mode": 0o755 if str(given).startswith("#!") else 0o644}
    if given is None or (isinstance(given, dict) and given.keys() in ({"link"}, {"packed", "size"})):
        return given
    raise ValueError("should be the file's text, or null to remove it")


InsidePath = Annotated[str, AfterValidator(_inside)]
Tree = dict[InsidePath, Annotated[Entry | None, BeforeValidator(_entry)]]


class Commit(Record):
    model_config = ConfigDict(extra="forbid")

    message: Text
    author: Annotated[str, AfterValidator(_author)] = "Sam Reyes <sam@example.com>"
    date: datetime | None = None  # by default, a day after the one before
    add: tuple[InsidePath, ...] = ()  # files and folders, as they are at the start
    files: Tree = {}  # older versions


class Repository(Record):
    """A shell case's `state`, merged over its environment's."""

    model_config = ConfigDict(extra="forbid")

    files: Tree = {}
    history: tuple[Commit, ...] = Field(default=(Commit(message="Initial commit"),), min_length=1)
    setup: str = ""

    @model_validator(mode="after")
    def _check(self) -> Self:
        for number, commit in enumerate(self.history):
            for path in (path for path in commit.add if not any(self._within(path))):
                raise ValueError(f"history.{number}.add: the case has no file or folder {path}")
        if self.history[-1].files:
            raise ValueError("history: the last commit has the files as they are at the start, so it takes no `files`")
        present = {path for path, entry in self.files.items() if entry}
        for path in present & {str(folder) for each in present for folder in PurePosixPath(each).parents}:
            raise ValueError(f"files: {path} is both a file and a folder")
        return self

    async def check_out(self, shell: Shell) -> None:
        """Writes the files and makes the commits, which have the same hashes every time. The setup is not run."""
        *earlier, (last, time) = self._dated()
        files = {path: entry | {"time": time} for path, entry in self.files.items() if entry}
        await shell.write(files | {f"{HOME}/.gitconfig": {"text": GIT_SETTINGS, "time": time}})
        name, _, address = last.author.removesuffix(">").partition(" <")
        who = {"NAME": name, "EMAIL": address, "DATE": f"@{time} +0000"}
        script = [
            "set -e",
            *(f"export GIT_{role}_{key}={shlex.quote(who[key])}" for role in ("AUTHOR", "COMMITTER") for key in who),
            "git init -q --template=; mkdir .git/hooks .git/info",
            *(["git fast-import --quiet; git read-tree HEAD"] if earlier else []),
            f"git add -A; git commit -q --allow-empty -m {shlex.quote(last.message)}",
        ]
        stream = b"".join(part for commit, time in earlier for part in self._imported(commit, time))
        ended = await shell.run("\n".join(script), given=pack(stream), seconds=PATIENCE_SECONDS)
        if ended.exit_code:
            raise EnvironmentFailure(f"git could not make its history: {ended.output.strip()}")

    def _dated(self) -> Iterator[tuple[Commit, int]]:
        date = FIRST_DATE - timedelta(days=1)
        for commit in self.history:
            date = commit.date or date + timedelta(days=1)
            yield commit, int(date.replace(tzinfo=date.tzinfo or UTC).timestamp())

    def _within(self, path: str) -> Iterator[str]:
        return (name for name in self.files if f"{name}/".startswith(f"{path}/"))

    def _imported(self, commit: Commit, time: int) -> Iterator[bytes]:
        """As `git fast-import` reads it."""
        yield f"commit refs/heads/main\ncommitter {commit.author} {time} +0000\n".encode()
        yield _counted(f"{commit.message.strip()}\n".encode())
        files: Files = {name: self.files[name] for path in commit.add for name in self._within(path)}
        for path, entry in (files | commit.files).items():
            quoted = '"{}"'.format(re.sub(r'["\\]', r"\\\g<0>", path))
            if entry:
                mode = "120000" if "link" in entry else "755" if entry.get("mode") == 0o755 else "644"
                yield f"M {mode} inline {quoted}\n".encode() + _counted(unpack(entry))
            else:
                yield f"D {quoted}\n".encode()


def _counted(content: bytes) -> bytes:
    return b"data %d\n%b\n" % (len(content), content)


def tree_of(files: Mapping[str, Any]) -> Files:
    """From each file's text, as a case has it. Raises ValidationError."""
    return Repository.model_validate({"files": files}).files
