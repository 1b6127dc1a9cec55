"""Which of the user's files a confined command may not read."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from ralph.secrets import has_password
from ralph.storage import home

HIDDEN = """
.ssh .gnupg .password-store .netrc .git-credentials .git-credential-cache .pgpass .my.cnf .env .envrc .secrets .aws
.azure .kube .docker .oci .s3cfg .boto .vault-token .terraform.d .terraformrc .pulumi .databrickscfg .fly .pypirc
.gem/credentials .cargo/credentials .cargo/credentials.toml .composer/auth.json .m2/settings-security.xml .claude
.claude.json .codex .gemini .copilot .cursor .ralph .cache/huggingface/token .cache/huggingface/stored_tokens
.bashrc .bash_profile .profile .zshrc .zshenv .zprofile .bash_history .zsh_history .python_history .psql_history
.mozilla .pki .local/share/keyrings .local/share/opencode .local/share/uv/credentials .local/share/fish
Library/Keychains Library/Cookies Library/Safari
""".split()
HIDDEN_IN_CONFIG = """
gcloud gh glab-cli hub git/credentials op doctl hcloud rclone sops netlify vercel containers/auth.json helm
pypoetry/auth.toml composer/auth.json anthropic claude opencode github-copilot cursor fish google-chrome chromium
BraveSoftware temporalio
""".split()
HIDDEN_BY_VARIABLE = """
GOOGLE_APPLICATION_CREDENTIALS AWS_SHARED_CREDENTIALS_FILE AWS_CONFIG_FILE AZURE_CONFIG_DIR CLOUDSDK_CONFIG KUBECONFIG
GNUPGHOME DOCKER_CONFIG GH_CONFIG_DIR NETRC ANTHROPIC_CONFIG_DIR CLAUDE_CONFIG_DIR CODEX_HOME COPILOT_HOME
CURSOR_CONFIG_DIR GEMINI_CLI_HOME/.gemini XDG_DATA_HOME/opencode XDG_DATA_HOME/keyrings
""".split()
# These also name mirrors and proxies that installs need, so they are hidden only if they hold a credential.
HIDDEN_IF_SECRET = """
.npmrc .yarnrc .yarnrc.yml .bunfig.toml .pip/pip.conf .config/pip/pip.conf .config/uv/uv.toml .condarc
.bundle/config .cargo/config.toml .m2/settings.xml .gradle/gradle.properties .nuget/NuGet/NuGet.Config
""".split()
DEVICES = [f"/dev/{name}" for name in ("null", "zero", "full", "tty", "ptmx", "pts", "shm", "random", "urandom")]

_SECRET_SETTING = re.compile(r"(?i)_auth|token|password|secret|api_?key|bundle_\w+__\w+:.*\w:\w")


def hidden_paths() -> Iterator[Path]:
    user = Path.home()
    yield home()
    yield from (user / name for name in HIDDEN)
    yield from (moved(f".config/{name}") for name in HIDDEN_IN_CONFIG)
    yield from (moved(f".cargo/{name}") for name in ("credentials", "credentials.toml"))
    for variable, _, below in (name.partition("/") for name in HIDDEN_BY_VARIABLE):
        yield from (Path(path, below) for path in os.environ.get(variable, "").split(os.pathsep) if path)
    for path in map(moved, HIDDEN_IF_SECRET):
        with suppress(OSError):
            text = path.read_text(errors="replace")
            if _SECRET_SETTING.search(text) or has_password(text):
                yield path


def temporary_variables(folder: Path) -> dict[str, str]:
    """For tools that ignore TMPDIR: nyc writes to the home folder, and Java to /tmp."""
    java = f'-Djava.io.tmpdir="{folder}" {os.environ.get("JAVA_TOOL_OPTIONS", "")}'.strip()
    return {"SPAWN_WRAP_SHIM_ROOT": str(folder), "JAVA_TOOL_OPTIONS": java}


def moved(name: str) -> Path:
    """A path under the home folder, unless a variable has moved its first part."""
    first, _, rest = name.partition("/")
    variables = {".config": "XDG_CONFIG_HOME", ".cache": "XDG_CACHE_HOME", ".cargo": "CARGO_HOME", "go": "GOPATH"}
    return Path(os.environ.get(variables.get(first, ""), "").split(os.pathsep)[0] or Path.home() / first) / rest
