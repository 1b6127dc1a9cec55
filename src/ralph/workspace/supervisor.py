"""Runs one command for Ralph, confined, and leaves nothing of it behind.

It has a Python of its own, and imports as little as it can, `os` only to search PATH, because every command pays.
Its last argument is a socket. Ralph sends the command down it and gets the exit status back. When Ralph closes its
end, or dies in any way, everything that the command started is ended.
"""

import _signal as signal  # type: ignore[import-not-found]
import marshal
import posix
import select
import sys
import time
from _stat import S_ISDIR

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

GRACE_SECONDS = 2.0
CANNOT_START = 127
LINUX = sys.platform == "linux"
PR_CAPBSET_DROP, PR_SET_CHILD_SUBREAPER = 24, 36
# What root needs for files and for switching user. The others would let it read Ralph's memory and environment.
KEPT_CAPABILITIES = (0, 1, 3, 4, 5, 6, 7, 10)


def prctl(option: int, value: int) -> None:
    # The `ctypes` package around this module takes longer to import than all the rest of this script takes to run.
    import _ctypes

    function: Any = type("Function", (_ctypes.CFuncPtr,), {"_flags_": _ctypes.FUNCFLAG_CDECL})
    function(_ctypes.dlsym(_ctypes.dlopen(None), "prctl"))(option, value, 0, 0, 0)  # type: ignore[arg-type]


def confine(rules: "dict[str, Any]") -> None:
    # Only the extension: the package around it takes ten times as long to import.
    frozen: Any = sys.modules["_frozen_importlib_external"]
    loader = frozen.ExtensionFileLoader("_nono_py", rules["extension"])
    nono = loader.create_module(frozen.spec_from_file_location("_nono_py", rules["extension"], loader=loader))
    loader.exec_module(nono)
    if LINUX and posix.geteuid() == 0:
        for capability in set(range(64)).difference(KEPT_CAPABILITIES):
            prctl(PR_CAPBSET_DROP, capability)
    for tries_left in reversed(range(20)):
        try:
            nono.apply(capabilities(nono, rules))
            return
        except RuntimeError as error:
            # In a busy folder such as /tmp, a path can go between its rule being made and being applied.
            if not tries_left or "No such file" not in str(error):
                raise


def capabilities(nono: "Any", rules: "dict[str, Any]") -> "Any":
    allowed = nono.CapabilitySet()
    for paths, mode in ((rules["read"], nono.AccessMode.READ), (rules["write"], nono.AccessMode.READ_WRITE)):
        for path in paths:
            try:  # noqa: SIM105
                (allowed.allow_path if S_ISDIR(posix.stat(path).st_mode) else allowed.allow_file)(path, mode)
            except (OSError, ValueError):
                pass  # It has gone since Ralph looked, and stays out of reach.
    if not rules["network"]:
        allowed.block_network()
    return allowed


def start(argv: "list[str]", env: "dict[str, str]", rules: "dict[str, Any] | None") -> int:
    if pid := posix.fork():
        return pid
    try:
        posix.setpgid(0, 0)
        for number in (signal.SIGPIPE, signal.SIGXFSZ, signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            signal.signal(number, signal.SIG_DFL)
        execute = posix.execve if "/" in argv[0] else __import__("os").execvpe
        if rules:
            confine(rules)
        execute(argv[0], argv, env)
    except BaseException as error:
        posix.write(2, f"ralph: cannot start {argv[0]}: {error}\n".encode(errors="replace"))
    posix._exit(CANNOT_START)


def descendants() -> "list[int]":
    children: dict[int, list[int]] = {}
    for name in filter(str.isdigit, posix.listdir("/proc") if LINUX else ()):
        try:
            with open(f"/proc/{name}/stat", "rb") as file:
                children.setdefault(int(file.read().rpartition(b")")[2].split()[1]), []).append(int(name))
        except (OSError, IndexError):
            continue
    found = list(children.get(posix.getpid(), ()))
    for pid in found:
        found += children.get(pid, ())
    return found


def send(target: int, number: int) -> bool:
    try:
        posix.kill(target, number)
    except OSError:
        return False
    return True


def reap(command: int, lifeline: int) -> bool:
    """Collect the dead, and report the command's status. True while anything is left."""
    while True:
        try:
            pid, status = posix.waitpid(-1, posix.WNOHANG)
        except ChildProcessError:
            return not LINUX and send(-command, 0)
        if pid == 0:
            return True
        if pid == command:
            try:  # noqa: SIM105
                posix.write(lifeline, b"%d\n" % posix.waitstatus_to_exitcode(status))
            except OSError:
                pass  # Ralph has died.


def end(command: int, lifeline: int) -> None:
    for number in (signal.SIGTERM, signal.SIGKILL):
        deadline = time.monotonic() + GRACE_SECONDS
        told: set[int] = set()
        while reap(command, lifeline) and time.monotonic() < deadline:
            for target in {-command, *descendants()} - told:
                send(target, number)
                told.add(target)
            time.sleep(0.01)


def main() -> None:
    lifeline = int(sys.argv[-1])
    posix.set_inheritable(lifeline, False)
    with open(lifeline, "rb", closefd=False) as source:
        job = marshal.loads(source.read(int(source.readline() or sys.exit())))
    if LINUX:
        prctl(PR_SET_CHILD_SUBREAPER, 1)  # A daemon that leaves its group and its parent becomes our child.
    woken, wake = posix.pipe()
    posix.set_blocking(wake, False)
    signal.set_wakeup_fd(wake, warn_on_full_buffer=False)
    for number in (signal.SIGCHLD, signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, lambda *_: None)
    command = start(job["argv"], job["env"], job["rules"])
    nothing = posix.open("/dev/null", posix.O_RDWR)
    for stream in (0, 1, 2):
        posix.dup2(nothing, stream)
    waiter = select.poll()
    for descriptor in (lifeline, woken):
        waiter.register(descriptor, select.POLLIN)
    while reap(command, lifeline) or job["cleanup"]:
        if lifeline in dict(waiter.poll()) or set(posix.read(woken, 4096)) - {signal.SIGCHLD}:
            break
    if job["cleanup"]:
        posix.waitpid(start(job["cleanup"], job["env"], None), 0)
    end(command, lifeline)
    posix._exit(0)
