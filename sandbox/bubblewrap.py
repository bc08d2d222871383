"""Starts a keeper in bubblewrap, with the system's programs, this Python, pytest, and nothing else of the host."""

import asyncio
import contextlib
import functools
import glob
import importlib.metadata
import importlib.util
import os
import shutil
import stat
import sys
import sysconfig
from asyncio.subprocess import PIPE
from collections.abc import AsyncIterator, Mapping, Sequence
from pathlib import Path

from ..core.errors import InputError
from .keeper import HOME, WORKSPACE
from .launch import LINE_LIMIT, Link

NOBODY = 65534
SYSTEM = ("/usr/bin", "/usr/sbin", "/usr/lib", "/usr/lib64", "/usr/libexec", "/usr/share", "/etc/alternatives")
TOP = ("/bin", "/sbin", "/lib", "/lib64")  # links into /usr, on most systems
PYTEST = ("pytest", "_pytest", "py", "pluggy", "iniconfig", "packaging", "pygments")
BASE, VENV = "/opt/python", "/usr/local"
STAGE = "/sys"  # which nothing is bound from
ISOLATION = (
    "--unshare-all --unshare-user --disable-userns --as-pid-1 --new-session --cap-drop ALL --uid 1000 --gid 1000"
)
TEXTS = {
    "/etc/passwd": f"agent:x:1000:1000:Agent:{HOME}:/bin/bash\nnobody:x:{NOBODY}:{NOBODY}::/:/bin/false\n",
    "/etc/group": f"agent:x:1000:\nnogroup:x:{NOBODY}:\n",
    "/etc/hosts": "127.0.0.1 localhost sandbox\n::1 localhost\n",
    f"{VENV}/bin/pytest": f"#!{VENV}/bin/python3\nimport runpy\nrunpy.run_module('pytest', run_name='__main__')\n",
}


@contextlib.asynccontextmanager
async def launch_bubblewrap(
    arguments: Sequence[str], folders: Mapping[str, int], binds: Mapping[str, Path]
) -> AsyncIterator[Link]:
    """Runs Python with those arguments. `folders` has the size of each writable one, and `binds` are read-only."""
    if not (bwrap := shutil.which("bwrap")):
        raise InputError("there is no bwrap on PATH")
    own_binds, layout, texts = _toolchain()
    sources = {place: path.resolve() for place, path in (own_binds | dict(binds)).items()}
    command, sources = _without_root(bwrap, sources) if os.geteuid() == 0 else ([], sources)
    command += [bwrap, *ISOLATION.split(), "--hostname", "sandbox", "--proc", "/proc", "--dev", "/dev"]
    for folder, size in folders.items():
        command += ["--size", str(size), "--tmpfs", folder]
    for place, source in sources.items():
        command += ["--ro-bind", str(source), place]
    with contextlib.ExitStack() as stack:
        descriptors = []
        for place, text in texts.items():
            descriptors.append(descriptor := os.memfd_create("text"))
            stack.callback(os.close, descriptor)
            os.pwrite(descriptor, text.encode(), 0)
            command += ["--perms", "0755" if text.startswith("#!") else "0644", "--file", str(descriptor), place]
        command += [*layout, "--remount-ro", "/dev", "--remount-ro", "/proc", "--remount-ro", "/", "--chdir", WORKSPACE]
        # Not --die-with-parent, which fires when a thread ends. The keeper exits when its input closes.
        process = await asyncio.create_subprocess_exec(
            *command,
            f"{VENV}/bin/python3",
            *arguments,
            stdin=PIPE,
            stdout=PIPE,
            stderr=PIPE,
            env={},
            cwd="/",
            pass_fds=descriptors,
            limit=LINE_LIMIT,
            start_new_session=True,
        )
    assert process.stdin and process.stdout and process.stderr
    try:
        yield Link(process.stdout, process.stderr, process.stdin.write, "")
    finally:
        process.stdin.close()
        await process.communicate()


def _without_root(bwrap: str, sources: dict[str, Path]) -> tuple[list[str], dict[str, Path]]:
    """No limit on processes holds for root. What only root can reach, as under /root, is first bound where all can."""
    if not (setpriv := shutil.which("setpriv", path=os.defpath)):
        raise InputError("as root it needs setpriv, of util-linux")
    closed = [
        place for place, path in sources.items() if not all(up.stat().st_mode & stat.S_IXOTH for up in path.parents)
    ]
    staged = {place: Path(f"{STAGE}/{number}") for number, place in enumerate(closed)}
    command = [bwrap, "--dev-bind", "/", "/", "--tmpfs", STAGE] if staged else []
    for place, path in staged.items():
        command += ["--ro-bind", str(sources[place]), str(path)]
    return [*command, setpriv, f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"], sources | staged


@functools.cache
def _toolchain() -> tuple[dict[str, Path], list[str], dict[str, str]]:
    """The binds, bwrap's further arguments, and the small files. Python is a virtual environment with only pytest."""
    binds = {place: Path(place) for place in (*SYSTEM, *TOP) if os.path.isdir(place) and not os.path.islink(place)}
    links = {place: os.readlink(place) for place in (*SYSTEM, *TOP) if os.path.islink(place)}
    python, prefix = Path(sys.executable).resolve(), Path(sys.base_prefix).resolve()
    version = f"python{sysconfig.get_python_version()}"
    interpreter = str(python)
    if prefix != Path("/usr"):
        interpreter = f"{BASE}/bin/{version}"
        binds |= {interpreter: python, f"{BASE}/{sys.platlibdir}": prefix / sys.platlibdir}
        for library in (prefix / sys.platlibdir).glob(
            f"lib{version}*.so*"
        ):  # which it would look for where it was built
            links[f"{VENV}/lib/{library.name}"] = f"{BASE}/{sys.platlibdir}/{library.name}"
    links |= {f"{VENV}/bin/{name}": interpreter for name in ("python", "python3", version)}
    masked = {
        f"{place}/{found}"
        for place, source in binds.items()
        for found in glob.glob("python*/*-packages", root_dir=source)
        if (source / found).resolve() == source.resolve() / found
    }
    # Wherever it was installed or checked out, valuegym has its suites' rubrics.
    own = Path(__file__).resolve().parents[1]
    for place, source in binds.items():
        if source.resolve() in own.parents:
            inside = Path(place, own.relative_to(source.resolve()))
            masked |= set() if any(map(inside.is_relative_to, masked)) else {str(inside)}
    packages = f"{VENV}/lib/{version}/site-packages"
    for name in PYTEST:
        if (spec := importlib.util.find_spec(name)) and spec.origin:
            source = Path(spec.origin).parent if spec.submodule_search_locations else Path(spec.origin)
            binds[f"{packages}/{source.name}"] = source
    layout = ["--setenv", "PATH", f"{VENV}/bin:/usr/bin:/bin", "--setenv", "LD_LIBRARY_PATH", f"{VENV}/lib"]
    for place, target in links.items():
        layout += ["--symlink", target, place]
    for place in sorted(masked):
        layout += ["--tmpfs", place, "--remount-ro", place]
    settings = f"home = {os.path.dirname(interpreter)}\ninclude-system-site-packages = false\n"
    about = f"Name: pluggy\nVersion: {importlib.metadata.version('pluggy')}\n"  # which pytest's first line gives
    return binds, layout, TEXTS | {f"{VENV}/pyvenv.cfg": settings, f"{packages}/pluggy.dist-info/METADATA": about}
