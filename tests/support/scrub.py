"""What keeps tests away from real keys, real agents and the network."""

import os
import shutil
import sys
from pathlib import Path

from ralph.workspace.confinement import why_unavailable

AGENT_CLIS = {"claude", "codex", "copilot", "cursor", "cursor-agent", "agent", "gemini", "opencode", "gh"}
ORIGINAL_PATH = os.environ.get("PATH", os.defpath)
NO_CONFINEMENT = why_unavailable()


def make_path(folder: Path) -> str:
    """This Python's programs and the system's, without any agent CLI that the machine happens to have."""
    for source in (Path(shutil.which("git", path=ORIGINAL_PATH)).parent, Path("/usr/bin"), Path("/bin")):
        for program in source.iterdir():
            if program.name not in AGENT_CLIS and not os.path.lexists(folder / program.name):
                (folder / program.name).symlink_to(program)
    return os.pathsep.join([str(Path(sys.executable).parent), str(folder)])


def scrubbed(home: Path, path: str) -> dict[str, str]:
    # Nothing listens on port 9, so a child process that honours proxies can reach only loopback.
    proxies = dict.fromkeys(("http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY"), "http://127.0.0.1:9")
    direct = dict.fromkeys(("no_proxy", "NO_PROXY"), "127.0.0.1,localhost")
    unconfined = {"RALPH_ISOLATION": "none"} if NO_CONFINEMENT else {}
    basics = {"HOME": str(home), "PATH": path, "LANG": "C.UTF-8", "TERM": "xterm", "GIT_CONFIG_NOSYSTEM": "1"}
    return basics | proxies | direct | unconfined


def refuse_other_hosts(event, arguments):
    if event == "socket.getaddrinfo":
        host = arguments[0]
    elif event == "socket.connect" and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    else:
        return
    if os.fsdecode(host or "localhost") not in ("127.0.0.1", "::1", "localhost"):
        raise RuntimeError(f"A test tried to reach {host!r}.")
