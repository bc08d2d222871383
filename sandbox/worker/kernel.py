"""The kernel's guards, through calls into the C library that Python does not wrap."""

import ctypes
import errno
import fcntl
import os
import struct
import termios
from collections.abc import Sequence
from pathlib import Path

PR_SET_PDEATHSIG, PR_SET_SECCOMP, PR_SET_NO_NEW_PRIVS = 1, 22, 38

_libc = ctypes.CDLL(None, use_errno=True)


def call(name: str, *arguments: object) -> int:
    result: int = getattr(_libc, name)(*map(_to_c, arguments))
    if result == -1:
        code = ctypes.get_errno()
        raise OSError(code, f"{name}: {os.strerror(code)}")
    return result


def prctl(option: int, first: object, second: object = 0) -> None:
    call("prctl", option, first, second, 0, 0)


def _to_c(argument: object) -> object:
    if isinstance(argument, int):
        return ctypes.c_long(argument)
    return os.fsencode(argument) if isinstance(argument, str) else argument


# Namespaces: a root that holds only the Python runtime, and an in-memory folder for each episode.
CLONE_NEWNS, CLONE_NEWIPC, CLONE_NEWUSER, CLONE_NEWNET = 0x20000, 0x8000000, 0x10000000, 0x40000000
MS_RDONLY, MS_REMOUNT, MS_BIND, MS_REC, MS_PRIVATE = 0x1, 0x20, 0x1000, 0x4000, 0x40000
MS_NOEXEC, MS_NOSUID_NODEV_NOEXEC = 0x8, 0xE
MNT_DETACH = 2
FILES_PER_FOLDER = 4096


def enter_namespaces(readable: list[str], hidden: list[str], home: str) -> None:
    """Move this process to a read-only root with nothing in it but `readable`, less `hidden`."""
    uid, gid = os.getuid(), os.getgid()
    sources = {path: os.path.realpath(path) for path in readable}
    call("unshare", CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWNET | CLONE_NEWIPC)
    for name, text in {"setgroups": "deny", "uid_map": f"{uid} {uid} 1", "gid_map": f"{gid} {gid} 1"}.items():
        Path("/proc/self", name).write_text(text)

    call("mount", None, "/", None, MS_REC | MS_PRIVATE, None)
    call("mount", "tmpfs", "/tmp", "tmpfs", 0, None)
    os.mkdir("/tmp/.host")
    call("pivot_root", "/tmp", "/tmp/.host")
    os.chdir("/")
    for path, source in sources.items():
        os.makedirs(path, exist_ok=True)
        call("mount", f"/.host{source}", path, None, MS_BIND | MS_REC, None)
        _make_read_only(path)
    for path in filter(os.path.isdir, hidden):
        call("mount", "tmpfs", path, "tmpfs", MS_RDONLY, None)
    call("umount2", "/.host", MNT_DETACH)
    os.rmdir("/.host")
    os.mkdir(home)
    _make_read_only("/")


def mount_private(home: str, size: int, has_extensions: bool = False) -> None:
    """Give this process its own `home`, which ceases to exist when the process does."""
    call("unshare", CLONE_NEWNS)
    flags = MS_NOSUID_NODEV_NOEXEC & ~(MS_NOEXEC if has_extensions else 0)
    call("mount", "tmpfs", home, "tmpfs", flags, f"size={size},nr_inodes={FILES_PER_FOLDER}")


def _make_read_only(path: str) -> None:
    inherited = os.statvfs(path).f_flag & MS_NOSUID_NODEV_NOEXEC  # a user namespace may not clear these
    call("mount", None, path, None, MS_REMOUNT | MS_BIND | MS_RDONLY | inherited, None)


# Landlock: file access rules that the kernel enforces without any privilege.
CREATE_RULESET, ADD_RULE, RESTRICT_SELF = 444, 445, 446  # the same on every architecture
QUERY_VERSION = PATH_BENEATH = 1
READ_FILE, READ_DIR = 1 << 2, 1 << 3
RIGHTS_BY_VERSION = {1: 13, 2: 14}  # from version 3 on, the 15 rights that matter here all exist


def apply_landlock(readable: list[str], writable: str | None, listable: Sequence[str] = ()) -> None:
    version = call("syscall", CREATE_RULESET, None, 0, QUERY_VERSION)
    everything = (1 << RIGHTS_BY_VERSION.get(version, 15)) - 1
    ruleset = call("syscall", CREATE_RULESET, struct.pack("=Q", everything), 8, 0)
    rights = dict.fromkeys(listable, READ_DIR)
    rights |= {path: READ_FILE | READ_DIR if os.path.isdir(path) else READ_FILE for path in readable}
    if writable:
        rights[writable] = everything
    for path, allowed in rights.items():
        handle = os.open(path, os.O_PATH)
        call("syscall", ADD_RULE, ruleset, PATH_BENEATH, struct.pack("=Qi", allowed, handle), 0)
        os.close(handle)
    prctl(PR_SET_NO_NEW_PRIVS, 1)
    call("syscall", RESTRICT_SELF, ruleset, 0)
    os.close(ruleset)


# Seccomp: an allowlist of system calls, for memory, clocks and files. No sockets, processes, signals or mounts.
ALLOW, FAIL_WITH, MASKED_EQUAL, FILTER_MODE = 0x7FFF0000, 0x50000, 7, 2
WHOLE = 0xFFFFFFFF

ALWAYS = """
    brk madvise mmap mprotect mremap munmap futex sched_yield exit exit_group restart_syscall
    rt_sigaction rt_sigprocmask rt_sigreturn sigaltstack
    clock_getres clock_gettime clock_nanosleep gettimeofday nanosleep time getrandom
    getegid geteuid getgid getpid gettid getuid
    read readv pread64 write writev pwrite64 lseek close dup dup2 dup3 fsync fdatasync ftruncate flock
    access faccessat faccessat2 stat lstat fstat newfstatat statx readlink readlinkat getdents64
    getcwd chdir fchdir mkdir mkdirat rmdir unlink unlinkat rename renameat renameat2 umask
"""
# (call, argument, mask, value). Other fcntl and ioctl commands can have a signal sent to another process.
SOMETIMES = [
    *(("fcntl", 1, WHOLE, command) for command in (fcntl.F_GETFD, fcntl.F_SETFD, fcntl.F_GETFL, fcntl.F_DUPFD_CLOEXEC)),
    *(("ioctl", 1, WHOLE, command) for command in (termios.FIOCLEX, termios.FIONCLEX)),
    # Before Linux 6.2, Landlock lets a file that is opened for reading be truncated.
    *(
        (name, flags, mask, value)
        for name, flags in (("open", 1), ("openat", 2))
        for mask, value in ((os.O_TRUNC, 0), (os.O_WRONLY, os.O_WRONLY), (os.O_RDWR, os.O_RDWR))
    ),
]
# Installed libraries also need an event loop, with a pair of connected sockets, and SQLite's locks.
FOR_LIBRARIES = """
    poll ppoll select pselect6 pipe pipe2 eventfd2 epoll_create1 epoll_ctl epoll_wait epoll_pwait
    getsockname sendto recvfrom uname sysinfo sched_getaffinity getrusage rseq set_robust_list
"""
SOCK_STREAM, SOCKET_TYPE, CLONE_THREAD = 1, 0xF, 0x10000
SOMETIMES_FOR_LIBRARIES = [
    ("socketpair", 1, SOCKET_TYPE, SOCK_STREAM),  # a datagram could be sent elsewhere
    ("ioctl", 1, WHOLE, termios.FIONBIO),
    *(("fcntl", 1, WHOLE, command) for command in (fcntl.F_GETLK, fcntl.F_SETLK, fcntl.F_SETLKW)),
]


def compile_filter(has_libraries: bool = False, has_threads: bool = False) -> bytes:
    library = ctypes.CDLL("libseccomp.so.2")
    library.seccomp_init.restype = ctypes.c_void_p
    context = ctypes.c_void_p(library.seccomp_init(FAIL_WITH | errno.EPERM))
    rules = [(name, b"") for name in (ALWAYS + (FOR_LIBRARIES if has_libraries else "")).split()]
    sometimes = SOMETIMES + (SOMETIMES_FOR_LIBRARIES if has_libraries else [])
    if has_threads:
        sometimes.append(("clone", 0, CLONE_THREAD, CLONE_THREAD))
        # A filter cannot read the flags of clone3. Told that there is none, the C library uses clone.
        clone3 = library.seccomp_syscall_resolve_name(b"clone3")
        _check(library.seccomp_rule_add_array(context, FAIL_WITH | errno.ENOSYS, clone3, 0, b""))
    rules += [(name, struct.pack("=IIQQ", index, MASKED_EQUAL, mask, value)) for name, index, mask, value in sometimes]
    for name, condition in rules:
        number = library.seccomp_syscall_resolve_name(name.encode())
        if number >= 0:  # otherwise this architecture has no such call
            _check(library.seccomp_rule_add_array(context, ALLOW, number, int(bool(condition)), condition))
    reading, writing = os.pipe()
    _check(library.seccomp_export_bpf(context, writing))
    os.close(writing)
    with open(reading, "rb") as program:
        return program.read()


def apply_seccomp(program: bytes) -> None:
    instructions = ctypes.create_string_buffer(program)
    prctl(PR_SET_NO_NEW_PRIVS, 1)
    prctl(PR_SET_SECCOMP, FILTER_MODE, struct.pack("HP", len(program) // 8, ctypes.addressof(instructions)))


def _check(status: int) -> None:
    if status < 0:
        raise OSError(-status, f"libseccomp: {os.strerror(-status)}")
