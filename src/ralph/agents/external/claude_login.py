"""The parts of claude's login that are not in its credentials file."""

import json
import os
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress

from ralph.agents.external.home import Home

_STATE = ".claude.json"


def carry_account(home: Home) -> None:
    """A Console login's key is in a file that also holds the user's MCP servers and history. Only it is copied."""
    for path in (home.users / _STATE, home.users.with_name(_STATE)):
        with suppress(OSError, ValueError, TypeError):
            state = json.loads(path.read_bytes())
            home.write(
                _STATE, json.dumps({key: state[key] for key in ("primaryApiKey", "oauthAccount") if key in state})
            )
            return


def keychain_login(keys: Sequence[str]) -> dict[str, str]:
    """On macOS the login is in the keychain, which holds too much else to be opened to an agent."""
    if sys.platform == "darwin" and not any(map(os.environ.get, (*keys, "CLAUDE_CODE_OAUTH_TOKEN"))):
        with suppress(OSError, subprocess.SubprocessError, ValueError, LookupError):
            find = ["/usr/bin/security", "find-generic-password", "-w", "-s", "Claude Code-credentials"]
            saved = json.loads(subprocess.run(find, capture_output=True, timeout=10, check=True).stdout)
            return {"CLAUDE_CODE_OAUTH_TOKEN": saved["claudeAiOauth"]["accessToken"]}
    return {}
