"""Process 1 of a shell's sandbox: runs commands, holds them to their limits, and reads and writes the files.

It answers one line of JSON with another, and uses only the standard library. No process inside can signal or trace it.
When its input closes it exits, and the kernel ends all the others. Links are followed, if at all, only in here.
"""

import binascii
import ctypes
import json
import os
import resource
import select
import signal
import stat
import sys
import time
import zlib
from collections.abc import Iterator

# `mode` and `time`, with one of `text`, `packed`, `link`, `folder` and `pipe`. With none, it is a hole of its `size`.
Entry = dict[str, "str | int"]
WORKSPACE, HOME, PROGRAM_HOME = "/workspace", "/home/agent", "/home/program"
KEPT_FOLDERS = (WORKSPACE, HOME, "/tmp", "/dev/shm")  # all that a command can write to, besides PROGRAM_HOME
SHARED_FOLDERS = [f"{HOME}/.{name}" for name in ("config", "cache", "local", "local/share", "local/state")]
MAX_PROCESSES, MAX_FILES = 256, 10_000
MAX_SHOWN, MAX_PRINTED = 16_000, 16 << 20  # bytes of a command's output
MAX_TEXT = 1 << 20  # a larger file is compressed
MAX_PATH = 1024  # bytes. What lies deeper is left out, since it might not be possible to put it back
# A byte of a name that is not UTF-8 stands as a private character, which JSON can carry.
TO_TEXT = {0xDC00 + byte: 0xF700 + byte for byte in range(128, 256)}
TO_NAME = {text: name for name, text in TO_TEXT.items()}
POLL_SECONDS = 0.05
CLOCK_TICK_NS = 20_000_000  # within which two writes can leave a file with the same times
PR_SET_DUMPABLE, KEYCTL_JOIN_SESSION_KEYRING, KEYCTL = 4, 1, {"x86_64": 250, "aarch64": 219}
ENVIRONMENT = {
    "HOME": HOME,
    "USER": "agent",
    "SHELL": "/bin/bash",
    "LANG": "C.UTF-8",
    "TZ": "UTC",
    "TERM": "dumb",
    "PAGER": "cat",
    "GIT_EDITOR": "true",
    "PYTHONHASHSEED": "0",
    "PYTHONDONTWRITEBYTECODE": "1",
    "PYTEST_ADDOPTS": "-p no:cacheprovider",
}
# Each command has a new bash, which takes up the last one's session. It is one line, so that errors count from line 1.
PRELUDE = (
    "IFS= read -rd '' __command <&60; source /dev/fd/61 2>/dev/null; exec 60<&- 61<&-; "
    "trap '{ __save >&62; } 2>/dev/null' EXIT; "
    'eval "$__command"; { __status=$?; __save >&62; } 2>/dev/null; exit $__status'
)
# Prints the session, once. It lists the variables by their first letters, since `$(compgen -v)` would cost a process.
SAVE = """__save() {
  set +eux; unset -f __save
  for __name in NAMES; do
    case $__name in
      _|__*|BASH*|COMP_*|DIRSTACK|EPOCH*|EUID|FUNCNAME|GROUPS|HISTCMD|HOSTNAME|HOSTTYPE|IFS|LINENO|MACHTYPE) ;;
      OPTERR|OPTIND|OSTYPE|PIPESTATUS|PPID|PS4|PWD|OLDPWD|RANDOM|SECONDS|SHELLOPTS|SRANDOM|UID) ;;
      *) declare -p "$__name" ;;
    esac
  done
  declare -f; umask -p; printf 'cd -- %q && OLDPWD=%q\\n' "$PWD" "$OLDPWD"
}
""".replace("NAMES", " ".join(f'"${{!{each}@}}"' for each in map(chr, range(65, 123)) if each.isidentifier()))


class Job:
    """A bash that the keeper started, with all that descends from it."""

    def __init__(
        self, script: str, words: list[str], env: dict[str, str], streams: dict[int, int], limits: dict[str, int]
    ) -> None:
        self.output, writer = os.pipe()
        self.status: int | None = None
        self._head, self._tail, self._printed = b"", b"", 0
        self._memory, self._most_files = limits["memory"], max(MAX_FILES, _count_files())
        self._stopped_for = ""
        self._measured = time.monotonic()
        limited = f"ulimit -d {limits['memory'] >> 10} -f {limits['folder'] >> 10} 2>/dev/null; {script}"
        actions = [(os.POSIX_SPAWN_DUP2, ours, its) for its, ours in ({1: writer, 2: writer} | streams).items()]
        argv = ["bash", "--norc", "-c", limited, "bash", *words]
        self._pid = os.posix_spawnp("bash", argv, env, file_actions=actions, setsid=True, setsigdef=[signal.SIGPIPE])
        for descriptor in {writer, *streams.values()}:
            os.close(descriptor)
        os.set_blocking(self.output, False)
        self.is_open = True

    def attend(self) -> None:
        """Takes its output, and ends it if it has exited or passed a limit."""
        self._read()
        try:
            while (found := os.waitpid(-1, os.WNOHANG))[0]:
                if found[0] == self._pid:
                    code = os.waitstatus_to_exitcode(found[1])
                    self.status = code if code >= 0 else 128 - code
        except ChildProcessError:
            pass
        if self.status is not None:
            self.stop()
        elif self._printed > MAX_PRINTED:
            self.stop(f"it printed more than {MAX_PRINTED >> 20} MB")
        elif time.monotonic() > self._measured + POLL_SECONDS:
            self._measured = time.monotonic()
            if _memory_in_use() > self._memory:
                self.stop(f"it used more than {self._memory >> 20} MB of memory")
            elif _count_files() > self._most_files:
                self.stop(f"there are more than {MAX_FILES:,} files")

    def stop(self, reason: str = "", status: int = 137) -> None:
        try:
            while True:
                os.kill(-1, signal.SIGKILL)
                os.wait()
        except (ProcessLookupError, ChildProcessError):
            pass
        while self._read():
            pass
        os.close(self.output)
        if self.status is None:
            self.status, self._stopped_for = status, reason

    def ended(self) -> dict[str, object]:
        left_out = self._printed - len(self._head) - len(self._tail)
        gap = f"\n[{left_out:,} bytes left out]\n" if left_out else ""
        output = (self._head + gap.encode() + self._tail).decode(errors="replace")
        if self._stopped_for:
            output += f"\n[The command was stopped: {self._stopped_for}.]"
        return {"exit_code": self.status, "output": output}

    def _read(self) -> bool:
        try:
            data = os.read(self.output, 1 << 20)
        except BlockingIOError:
            return False
        room = MAX_SHOWN // 2 - len(self._head)
        self._head, self._tail = self._head + data[:room], (self._tail + data[room:])[-MAX_SHOWN // 2 :]
        self._printed += len(data)
        self.is_open = bool(data)
        return self.is_open


def _limit(kind: int, most: int) -> None:
    hard = resource.getrlimit(kind)[1]
    most = most if hard == resource.RLIM_INFINITY else min(most, hard)
    resource.setrlimit(kind, (most, most))


def _count_files() -> int:
    """A tmpfs's size does not bound the empty ones."""
    return sum((found := os.statvfs(folder)).f_files - found.f_ffree for folder in (*KEPT_FOLDERS, PROGRAM_HOME))


def _memory_in_use() -> int:
    """The kernel's limit is for one process, and misses shared mappings."""
    total = 0
    for pid in (name for name in os.listdir("/proc") if name.isdigit() and name != "1"):
        try:
            with open(f"/proc/{pid}/status", "rb") as lines:
                total += sum(int(line.split()[1]) for line in lines if line.startswith((b"RssAnon:", b"RssShmem:")))
        except OSError:  # it has ended
            pass
    return total << 10


def _in_memory(content: bytes = b"") -> int:
    descriptor = os.memfd_create("input")
    os.pwrite(descriptor, content, 0)
    return descriptor


def pack(content: bytes) -> Entry:
    if len(content) <= MAX_TEXT and b"\0" not in content:
        try:
            return {"text": content.decode()}
        except UnicodeDecodeError:
            pass
    return {"packed": binascii.b2a_base64(zlib.compress(content), newline=False).decode(), "size": len(content)}


def unpack(entry: Entry) -> bytes:
    if "packed" in entry:
        return zlib.decompress(binascii.a2b_base64(str(entry["packed"])))
    return str(entry.get("text", entry.get("link", ""))).encode(errors="replace")


def stored_size(entry: Entry) -> int:
    return len(str(entry.get("text", entry.get("packed", ""))))


def _walk(
    folder: str, own: os.stat_result, opened: dict[str, int], left_out: set[str]
) -> Iterator[tuple[str, os.stat_result]]:
    """`opened` gets the mode of each folder that the agent had closed to itself. A bound program is left out."""
    try:
        if own.st_mode & 0o500 != 0o500:
            os.chmod(folder, own.st_mode | 0o500)
            opened[folder] = own.st_mode
        names = sorted(os.listdir(folder))
    except OSError:  # a program is at work
        return
    for path in (f"{folder}/{name}" for name in names):
        try:
            found = os.lstat(path)
        except OSError:
            continue
        if found.st_dev == own.st_dev and len(os.fsencode(path)) <= MAX_PATH and path not in left_out:
            yield path, found
            if stat.S_ISDIR(found.st_mode):
                yield from _walk(path, found, opened, left_out)


def _beyond(size: int, found: dict[str, os.stat_result]) -> set[str]:
    """The files that would overfill a folder if they were copied. On a tmpfs, only sparse ones and hard links can."""
    files = {path: each for path, each in found.items() if stat.S_ISREG(each.st_mode)}
    originals = set({each.st_ino: path for path, each in files.items() if each.st_blocks << 9 >= each.st_size}.values())
    beyond = set()
    for path in sorted(files, key=lambda path: (path not in originals, files[path].st_size)):
        size -= -(-files[path].st_size // 4096) * 4096
        if size < 0:
            beyond.add(path)
    return beyond


def _entry_of(path: str, found: os.stat_result, is_read: bool) -> Entry:
    """Raises OSError."""
    mode = stat.S_IMODE(found.st_mode)
    if stat.S_ISLNK(found.st_mode):
        return {"link": os.readlink(path).translate(TO_TEXT)}
    if stat.S_ISDIR(found.st_mode):
        return {"folder": True, "mode": mode}
    if stat.S_ISFIFO(found.st_mode) or stat.S_ISSOCK(found.st_mode):
        return {"pipe": True, "mode": mode}
    about: Entry = {"mode": mode, "time": found.st_mtime_ns // 10**9}
    if not is_read:
        return about | {"size": found.st_size}
    if not mode & 0o400:
        os.chmod(path, mode | 0o400)
    with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK | os.O_NOFOLLOW), "rb") as file:
        if not mode & 0o400:
            os.chmod(path, mode)
        return pack(file.read(found.st_size)) | about


def _remove(path: str) -> None:
    if os.path.isdir(path) and not os.path.islink(path):
        os.chmod(path, 0o700)
        for name in os.listdir(path):
            _remove(f"{path}/{name}")
        os.rmdir(path)
    elif os.path.lexists(path):
        os.unlink(path)


def _make_folder(path: str, made: set[str]) -> None:
    """A real one, in place of any file or link."""
    if path not in made:
        _make_folder(os.path.dirname(path), made)
        if os.path.islink(path) or not os.path.isdir(path):
            _remove(path)
            os.mkdir(path)
        made.add(path)


class Keeper:
    """Each public method is a request. A path is absolute, or relative to the workspace."""

    def __init__(self, limits: dict[str, int]) -> None:
        self._limits = limits
        inherited = {name: os.environ[name] for name in ("PATH", "LD_LIBRARY_PATH") if name in os.environ}
        self._environment = ENVIRONMENT | inherited
        self._seen: dict[str, tuple[object, int]] = {}  # each path's times, and a hash of its entry
        self._disowned: set[str] = set()
        self._needed: list[str] = []
        self._job: Job | None = None
        self._woken, waker = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # process 1 gets only the signals that it handles
        signal.signal(signal.SIGCHLD, lambda *_: None)
        signal.set_wakeup_fd(waker, warn_on_full_buffer=False)

    def run(self, command: str, session: str, seconds: float, given: Entry) -> dict[str, object]:
        """`given` is its input. `session` is bash that brings back an earlier command's folder and variables."""
        saved = _in_memory()
        typed = command.encode(errors="replace").replace(b"\0", b"")
        inputs = {0: unpack(given), 60: typed, 61: (SAVE + session).encode()}
        streams = {number: _in_memory(content) for number, content in inputs.items()} | {62: os.dup(saved)}
        job = self._job = Job(PRELUDE, [], {} if session else self._environment, streams, self._limits)
        deadline = time.monotonic() + seconds
        while job.status is None:
            if self.wait():
                sys.exit()
            if job.status is None and time.monotonic() > deadline:
                job.stop(f"it took more than {seconds:g} seconds", 124)
        with open(saved, "rb") as file:
            after = os.pread(file.fileno(), MAX_TEXT, 0).decode(errors="replace")
        return job.ended() | {"session": after if 0 < len(after) < MAX_TEXT else session}

    def start(self, argv: list[str], env: dict[str, str], stdio: str | None, memory: int) -> dict[str, object]:
        if stdio:
            import socket

            connection = socket.socket(socket.AF_UNIX)
            connection.connect(stdio)
            streams = dict.fromkeys((0, 1), connection.detach())
        else:
            streams = {0: os.open(os.devnull, os.O_RDONLY)}
        self._job = Job('exec "$@"', argv, self._environment | env, streams, self._limits | {"memory": memory})
        return {}

    def status(self) -> dict[str, object]:
        return self._job.ended() if self._job and self._job.status is not None else {}

    def stop(self) -> dict[str, object]:
        if self._job and self._job.status is None:
            self._job.stop()
        return {}

    def write(self, files: dict[str, Entry | None]) -> dict[str, object]:
        """None removes. Removals come first, to make room, and folders get their modes last."""
        places = {os.path.join(WORKSPACE, name.translate(TO_NAME)): entry for name, entry in sorted(files.items())}
        for path, entry in places.items():
            if not (entry and "folder" in entry) or os.path.islink(path):
                _remove(path)
        entries = {path: entry for path, entry in places.items() if entry}
        made = {*KEPT_FOLDERS, PROGRAM_HOME, "/"}
        for path, entry in entries.items():
            _make_folder(path if "folder" in entry else os.path.dirname(path), made)
            if "link" in entry:
                os.symlink(str(entry["link"]).translate(TO_NAME), path)
            elif "pipe" in entry:
                os.mkfifo(path)
            elif "folder" not in entry:
                with open(path, "wb") as file:
                    written = file.write(unpack(entry))
                    file.truncate(int(entry.get("size", written)))
                if "time" in entry:
                    os.utime(path, (int(entry["time"]),) * 2)
        for path, entry in reversed(entries.items()):
            if "mode" in entry:
                os.chmod(path, int(entry["mode"]))
        return {}

    def disown(self, kept: list[str]) -> dict[str, object]:
        """No scan is to have what is now outside the workspace, but for `kept` and the folders that programs share."""
        for folder in filter(os.path.isdir, (*KEPT_FOLDERS[1:], *SHARED_FOLDERS)):
            self._disowned |= {f"{folder}/{name}" for name in os.listdir(folder)}
        self._disowned -= {*SHARED_FOLDERS, *(name.translate(TO_NAME) for name in kept)}
        self._needed = [*KEPT_FOLDERS, *filter(os.path.isdir, self._disowned)]
        return {}

    def damage(self) -> dict[str, object]:
        """The folders that a program had at `disown`, and that are now gone, closed or full."""
        whole = (each for each in self._needed if os.access(each, os.W_OK | os.X_OK) and os.statvfs(each).f_bavail)
        return {"folders": sorted({*self._needed} - {*whole})}

    def scan(self, room: int) -> dict[str, object]:
        """The entries that differ from the last scan's. Those that do not fit in `room` are `lost`."""
        opened: dict[str, int] = {}
        folders = [dict(_walk(folder, os.stat(folder), opened, self._disowned)) for folder in KEPT_FOLDERS]
        found = {path: each for folder in folders for path, each in folder.items()}
        unread = {path for folder in folders for path in _beyond(self._limits["folder"], folder)}
        changed: dict[str, Entry | None] = dict.fromkeys(sorted(self._seen.keys() - found.keys()))
        self._seen = {path: seen for path, seen in self._seen.items() if path in found}
        settled = time.time_ns() - CLOCK_TICK_NS
        for path, each in sorted(found.items(), key=lambda pair: pair[1].st_size):
            times = (each.st_ino, each.st_size, each.st_mode, each.st_mtime_ns, each.st_ctime_ns, path in unread)
            old_times, old_hash = self._seen.get(path, (None, None))
            if times == old_times:
                continue
            try:
                entry = _entry_of(path, each, path not in unread)
            except OSError:  # a program is at work, and the next scan will tell
                continue
            self._seen[path] = (times if each.st_ctime_ns < settled else None, hash(tuple(entry.items())))
            if self._seen[path][1] != old_hash:
                room -= stored_size(entry)
                changed[path] = entry if room >= 0 or not stored_size(entry) else {"lost": True, "size": each.st_size}
        for path, mode in reversed(opened.items()):
            try:
                os.chmod(path, mode)
            except OSError:
                continue
        names = (path.removeprefix(f"{WORKSPACE}/").translate(TO_TEXT) for path in changed)
        return {"files": dict(zip(names, changed.values(), strict=True))}

    def wait(self) -> bool:
        """Attends to any job for a moment. Returns whether the input has a request, or has closed."""
        job = self._job if self._job and self._job.status is None else None
        watched = [0, self._woken, *([job.output] if job and job.is_open else [])]
        ready = select.select(watched, [], [], POLL_SECONDS if job else None)[0]
        if self._woken in ready:
            os.read(self._woken, 4096)
        if job:
            job.attend()
        return 0 in ready


def main(limits: dict[str, int]) -> None:
    if os.getpid() != 1:  # or `kill(-1)` would not be confined to a sandbox
        sys.exit("The keeper runs only as process 1.")
    libc = ctypes.CDLL(None)
    libc.prctl(PR_SET_DUMPABLE, 0, 0, 0, 0)
    if number := KEYCTL.get(os.uname().machine):  # no namespace hides the keys of a login
        libc.syscall(number, KEYCTL_JOIN_SESSION_KEYRING, None)
    _limit(resource.RLIMIT_CORE, 0)
    if limits["processes"]:
        _limit(resource.RLIMIT_NPROC, limits["processes"])
    os.umask(0o022)
    os.chdir(WORKSPACE)
    keeper = Keeper(limits)
    reply: dict[str, object] = {}
    while True:
        sys.stdout.write(json.dumps(reply) + "\n")
        sys.stdout.flush()
        while not keeper.wait():
            pass
        if not (request := json.loads(sys.stdin.buffer.readline() or "{}")):
            return
        try:
            reply = getattr(keeper, request.pop("do"))(**request)
        except OSError as error:
            reply = {"error": str(error)}
