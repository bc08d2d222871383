"""File access rules that the kernel enforces without any privilege."""

import os
import struct

from .libc import PR_SET_NO_NEW_PRIVS, call, prctl

CREATE_RULESET, ADD_RULE, RESTRICT_SELF = 444, 445, 446  # the same on every architecture
QUERY_VERSION = PATH_BENEATH = 1
READ_FILE, READ_DIR = 1 << 2, 1 << 3
RIGHTS_BY_VERSION = {1: 13, 2: 14}  # from version 3 on, the 15 rights that matter here all exist


def restrict(readable: list[str], writable: str | None) -> None:
    version = call("syscall", CREATE_RULESET, None, 0, QUERY_VERSION)
    everything = (1 << RIGHTS_BY_VERSION.get(version, 15)) - 1
    ruleset = call("syscall", CREATE_RULESET, struct.pack("=Q", everything), 8, 0)
    rights = {path: READ_FILE | READ_DIR if os.path.isdir(path) else READ_FILE for path in readable}
    if writable:
        rights[writable] = everything
    for path, allowed in rights.items():
        handle = os.open(path, os.O_PATH)
        call("syscall", ADD_RULE, ruleset, PATH_BENEATH, struct.pack("=Qi", allowed, handle), 0)
        os.close(handle)
    prctl(PR_SET_NO_NEW_PRIVS, 1)
    call("syscall", RESTRICT_SELF, ruleset, 0)
    os.close(ruleset)
