"""An allowlist of system calls: memory, clocks and files. No sockets, processes, signals or mounts."""

import ctypes
import errno
import fcntl
import os
import struct
import termios

from .libc import PR_SET_NO_NEW_PRIVS, PR_SET_SECCOMP, prctl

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


def compile_filter() -> bytes:
    library = ctypes.CDLL("libseccomp.so.2")
    library.seccomp_init.restype = ctypes.c_void_p
    context = ctypes.c_void_p(library.seccomp_init(FAIL_WITH | errno.EPERM))
    rules = [(name, b"") for name in ALWAYS.split()]
    rules += [(name, struct.pack("=IIQQ", index, MASKED_EQUAL, mask, value)) for name, index, mask, value in SOMETIMES]
    for name, condition in rules:
        number = library.seccomp_syscall_resolve_name(name.encode())
        if number >= 0:  # otherwise this architecture has no such call
            _check(library.seccomp_rule_add_array(context, ALLOW, number, int(bool(condition)), condition))
    reading, writing = os.pipe()
    _check(library.seccomp_export_bpf(context, writing))
    os.close(writing)
    with open(reading, "rb") as program:
        return program.read()


def apply(program: bytes) -> None:
    instructions = ctypes.create_string_buffer(program)
    prctl(PR_SET_NO_NEW_PRIVS, 1)
    prctl(PR_SET_SECCOMP, FILTER_MODE, struct.pack("HP", len(program) // 8, ctypes.addressof(instructions)))


def _check(status: int) -> None:
    if status < 0:
        raise OSError(-status, f"libseccomp: {os.strerror(-status)}")
