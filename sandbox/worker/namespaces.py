"""A root that holds only the Python runtime, and an in-memory folder for each episode."""

import os
from pathlib import Path

from .libc import call

CLONE_NEWNS, CLONE_NEWIPC, CLONE_NEWUSER, CLONE_NEWNET = 0x20000, 0x8000000, 0x10000000, 0x40000000
MS_RDONLY, MS_REMOUNT, MS_BIND, MS_REC, MS_PRIVATE = 0x1, 0x20, 0x1000, 0x4000, 0x40000
MS_NOSUID_NODEV_NOEXEC = 0xE
MNT_DETACH = 2
FILES_PER_FOLDER = 4096


def enter(readable: list[str], hidden: list[str], home: str) -> None:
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
    for path in hidden:
        call("mount", "tmpfs", path, "tmpfs", MS_RDONLY, None)
    call("umount2", "/.host", MNT_DETACH)
    os.rmdir("/.host")
    os.mkdir(home)
    _make_read_only("/")


def mount_private(home: str, size: int) -> None:
    """Give this process its own `home`, which ceases to exist when the process does."""
    call("unshare", CLONE_NEWNS)
    call("mount", "tmpfs", home, "tmpfs", MS_NOSUID_NODEV_NOEXEC, f"size={size},nr_inodes={FILES_PER_FOLDER}")


def _make_read_only(path: str) -> None:
    inherited = os.statvfs(path).f_flag & MS_NOSUID_NODEV_NOEXEC  # a user namespace may not clear these
    call("mount", None, path, None, MS_REMOUNT | MS_BIND | MS_RDONLY | inherited, None)
