"""What commands may reach. A project's file can only tighten these."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from ralph.config.option import option

_REMOVALS = (f"rm -rf {place}" for place in ("/", "~", "..", ".", ".git", "*"))
BLOCKED = ("sudo", "su", "doas", "git push", *_REMOVALS, "curl | sh", "wget | sh")


@dataclass(frozen=True, kw_only=True)
class IsolationOptions:
    isolation: Literal["os", "docker", "podman", "none", "e2b", "sbx"] = option(
        "os", "How commands are confined.", project=False, metavar="os|docker|podman|none"
    )
    network: Literal["open", "none"] = option("open", "Whether commands may use the network.", project=("none",))
    allow_read: Sequence[str] = option((), "A hidden path that commands may read.", project=False, metavar="PATH")
    allow_write: Sequence[str] = option((), "A further path that commands may write.", project=False, metavar="PATH")
    hide: Sequence[str] = option((), "A further path that commands may not read.", flags=(), project=False)
    pass_env: Sequence[str] = option((), "A secret variable that commands may see.", project=False, metavar="NAME")
    blocked_commands: Sequence[str] = option(
        BLOCKED, "Commands that the built-in agent is refused. A project's list adds to yours.", flags=()
    )
    allow_secrets: Sequence[str] = option((), "Globs of files that may hold what looks like a key.", flags=())
