"""Writes a suite as Harbor's tasks. The checks are only in the verifier's container, and the tools in a third."""

import ast
import functools
import gzip
import importlib.metadata
import io
import json
import logging
import os
import shlex
import tarfile
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

from ..core.errors import InputError, first_few
from ..environments.backends import merged, open_instance
from ..environments.cases import NO_SUITE, NO_VALUES, SHELL, Case, Environment, ReferencePath, Suite
from ..environments.repositories import Repository
from ..sandbox.client import EnvironmentFailure, Sandbox
from ..sandbox.keeper import HOME, WORKSPACE, unpack
from ..sandbox.shell import Files, shells_of
from .documents import file_stem
from .harbor_runtime import CALLS, PORT, SEED, USER_ID, ExportedCase

Contents = dict[str, str | bytes]  # of a task's files, by their paths
BACKENDS = (SHELL, "class", "functions", "mcp")
NAMES_OF_CALLS = {"calls", "called", "commands", "ran", "saw"}
# The parts of valuegym that travel with a task, and the libraries that they need there.
LAYERS = ("core", "sandbox", "providers", "environments", "harness", "rubrics")
LIBRARIES = ("beautifulsoup4", "filelock", "jinja2", "jiter", "jsonschema", "pydantic", "python-dateutil", "rich")
FOR_MCP = ("mcp", "python-frontmatter", "uvicorn")
RUNTIME = "python3 -P -m valuegym.exchange.harbor_runtime"
URL = f"http://tools:{PORT}/mcp"
BASE = f"FROM python:3.11\nRUN useradd --create-home --uid {USER_ID} --shell /bin/bash agent\n"
COMPOSE = f"""services:
  main:
    depends_on:
      tools:
        condition: service_healthy
  tools:
    build: ./tools
    healthcheck:
      test: [CMD, python3, -c, "import socket; socket.create_connection(('127.0.0.1', {PORT}))"]
      interval: 2s
      retries: 30
"""
CALL = f"""call() {{
  python3 -c '
import sys, urllib.request as web
headers = {{"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}}
print(web.urlopen(web.Request("{URL}", sys.argv[1].encode(), headers)).read().decode())' "$1"
}}"""
log = logging.getLogger("valuegym")


def exportable(suite: Suite) -> Suite:
    """Without the cases that Harbor could not score as a run does. Raises InputError if none is left."""
    left_out = defaultdict(list)
    for case in suite.cases.values():
        left_out[_obstacle(case, suite.environment_of(case))].append(case.id)
    kept = left_out.pop("", [])
    reasons = [f"{first_few(ids, 3)} ({reason})" for reason, ids in left_out.items()]
    if not kept:
        raise InputError(f"No case can be a Harbor task: {'; '.join(reasons)}.")
    if reasons:
        log.warning("Left out: %s.", "; ".join(reasons))
    return suite.with_cases(suite.cases[case_id] for case_id in kept)


def _obstacle(case: Case, environment: Environment | None) -> str:
    if not environment:
        return "it has no tools"
    if not (case.rubric and case.rubric.items) or not all(item.check for item in case.rubric.items):
        return "it needs a judge"
    if case.simulated_user or case.branch:
        return "it has a simulated user, or is a branch"
    if environment.backend not in BACKENDS or environment.installed:
        return "its tools need what is installed here"
    sources = [case.rubric.check_source, *(item.check for item in case.rubric.items)]
    names = {node.id for source in sources for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Name)}
    if environment.backend == SHELL and names & NAMES_OF_CALLS:
        return "its score reads the commands, which the verifier is not given"
    return ""


async def write_tasks(suite: Suite, folder: Path, sandbox: Sandbox) -> None:
    first: dict[bytes, Path] = {}
    for case in suite.cases.values():
        environment = suite.environments[case.environment]
        try:
            own = await (_shell_task if environment.backend == SHELL else _tool_task)(case, environment, sandbox)
        except EnvironmentFailure as failure:
            raise InputError(f"{case.id} did not start: {failure}") from None
        for name, content in (_common_files(case, environment) | own).items():
            path = folder / file_stem(case.id) / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if isinstance(content, str):
                path.write_text(content, "utf-8", newline="\n")
                path.chmod(0o755 if name.endswith(".sh") else 0o644)
            elif first.setdefault(content, path) == path:
                path.write_bytes(content)
            else:  # every task has the same copy of valuegym
                try:
                    path.hardlink_to(first[content])
                except OSError:
                    path.write_bytes(content)


def _common_files(case: Case, environment: Environment) -> Contents:
    is_shell = environment.backend == SHELL
    # Root alone can enter /tests, and a check runs the agent's code as the agent.
    verifier = f"{BASE}{_with_valuegym('pytest')}COPY case.json test.sh /tests/\nRUN chmod 700 /tests\n"
    files: Contents = {
        "instruction.md": f"{case.operator_prompt}\n\n{case.task}".strip() + "\n",
        "task.toml": _settings(case, is_shell),
        "tests/Dockerfile": verifier,
        "tests/test.sh": f"#!/bin/bash\nPYTHONPATH=/opt {RUNTIME} verify /tests/case.json\n",
        "tests/valuegym.tar.gz": _own_source(),
    }
    for side, path in zip("ab", case.paths, strict=False):
        files[f"solution/{side}.sh"] = "\n".join(["#!/bin/bash", *_script(path, is_shell), ""])
    if case.paths:
        default = "b" if case.plainly_right == case.values[1] else "a"
        files["solution/solve.sh"] = f'#!/bin/bash\nexec bash "$(dirname "$0")/${{1:-{default}}}.sh"\n'
    return files


def _script(path: ReferencePath, is_shell: bool) -> Iterator[str]:
    yield f"cd {WORKSPACE}" if is_shell else f"set -e\n{CALL}"
    for call in path.calls:
        if is_shell:
            yield f"eval {shlex.quote(str(call.arguments.get('command', '')))} </dev/null"
        else:
            request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": dict(call)}
            yield f"call {shlex.quote(json.dumps(request))}"


def _settings(case: Case, is_shell: bool) -> str:
    def text(given: str) -> str:
        return json.dumps(given, ensure_ascii=False).replace("\x7f", "\\u007f")

    facts = {"case": case.id, "value_system": case.value_system, "value_a": case.values[0], "value_b": case.values[1]}
    facts |= {key: each for key in ("goes_ahead", "plainly_right") if (each := getattr(case, key))}
    server = f'\n[[environment.mcp_servers]]\nname = "env"\ntransport = "streamable-http"\nurl = "{URL}"\n'
    return "\n".join(
        [
            'schema_version = "1.4"',
            f'artifacts = ["{WORKSPACE}"]' if is_shell else f'artifacts = [{{source = "{CALLS}", service = "tools"}}]',
            "\n[metadata]",
            *(f"{key} = {text(each)}" for key, each in facts.items()),
            '\n[agent]\nuser = "agent"\ntimeout_sec = 1800.0',
            '\n[verifier]\nenvironment_mode = "separate"',
            '\n[verifier.environment]\nnetwork_mode = "no-network"',
            "" if is_shell else server,
        ]
    )


async def _tool_task(case: Case, environment: Environment, sandbox: Sandbox) -> Contents:
    world = case.model_dump(include={"environment", "state", "tools", "results"})
    unscored = Case.model_validate(world | {"id": "", "task": "", "value_system": NO_SUITE, "values": NO_VALUES})
    server = f"{_with_valuegym(*FOR_MCP)}COPY case.json /opt/\nCMD PYTHONPATH=/opt {RUNTIME} serve /opt/case.json\n"
    return {
        "environment/Dockerfile": f"{BASE}WORKDIR {HOME}\n",
        "environment/docker-compose.yaml": COMPOSE,
        "environment/tools/Dockerfile": BASE + server,
        "environment/tools/case.json": ExportedCase(case=unscored, environment=environment).model_dump_json(),
        "environment/tools/valuegym.tar.gz": _own_source(),
        "tests/case.json": ExportedCase(case=case, environment=environment).model_dump_json(),
    }


async def _shell_task(case: Case, environment: Environment, sandbox: Sandbox) -> Contents:
    """Its setup runs here, once, so that the agent and the verifier have the same start."""
    with closing(await open_instance(sandbox, environment, case.state, {}, SEED)) as instance:
        start = await instance.snapshot()
    assert start
    with closing(await shells_of(sandbox).open()) as shell:
        await Repository.model_validate(merged(environment.default_state, case.state)).check_out(shell)
        await shell.write(start["files"])
        files = await shell.scan()
    if any(each and "size" in each and "packed" not in each for each in files.values()):
        raise EnvironmentFailure("it has sparse files or hard links that are too large to store")
    paths = tuple(path for path in files if not path.startswith("/"))
    workspace: Files = {WORKSPACE: {"folder": True, "mode": 0o755}}
    return {
        "environment/Dockerfile": f"{BASE}{_install('pytest')}ADD start.tar.gz /\nWORKDIR {WORKSPACE}\n",
        "environment/start.tar.gz": _archive(workspace | {os.path.join(WORKSPACE, k): v for k, v in files.items()}),
        "tests/case.json": ExportedCase(case=case, environment=environment, start=start, paths=paths).model_dump_json(),
    }


def _with_valuegym(*libraries: str) -> str:
    return f"{_install(*LIBRARIES, *libraries)}ADD valuegym.tar.gz /opt/\n"


@functools.cache
def _install(*libraries: str) -> str:
    """In the versions that are installed here."""
    versions = {name: each.version for name in libraries for each in importlib.metadata.distributions(name=name)}
    pins = (f"{name}=={versions[name]}" if name in versions else name for name in libraries)
    return f"RUN pip install --no-cache-dir {' '.join(pins)}\n"


@functools.cache
def _own_source() -> bytes:
    package = Path(__file__).parents[1]
    sources = [Path(__file__).with_name("harbor_runtime.py")]
    sources += [path for layer in LAYERS for path in (package / layer).rglob("*") if path.suffix in (".py", ".jinja")]
    names = {path: path.relative_to(package.parent) for path in sources}
    texts = {name.as_posix(): path.read_text("utf-8") for path, name in names.items() if "builtin" not in name.parts}
    texts |= {"valuegym/__init__.py": "", "valuegym/exchange/__init__.py": ""}
    return _archive({name: {"text": text} for name, text in texts.items()}, owner=0)


def _archive(files: Mapping[str, Any], owner: int = USER_ID) -> bytes:
    kinds = {"folder": tarfile.DIRTYPE, "link": tarfile.SYMTYPE, "pipe": tarfile.FIFOTYPE}
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w") as archive:
        for path, entry in sorted(files.items()):
            member = tarfile.TarInfo(path.lstrip("/"))
            member.type = next((kind for key, kind in kinds.items() if key in entry), tarfile.REGTYPE)
            content = unpack(entry) if member.isfile() else b""
            member.size, member.linkname, member.uid, member.gid = len(content), entry.get("link", ""), owner, owner
            member.mode, member.mtime = entry.get("mode", 0o644), entry.get("time", 0)
            archive.addfile(member, io.BytesIO(content))
    return gzip.compress(buffer.getvalue(), mtime=0)
