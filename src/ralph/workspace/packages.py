"""A Node project's package manager."""

from collections.abc import Callable
from pathlib import Path

# By lock file: what runs a script, and what installs without changing that file.
_MANAGERS = {
    "pnpm-lock.yaml": ("pnpm", "pnpm install --frozen-lockfile"),
    "yarn.lock": ("yarn", "yarn install --frozen-lockfile"),
    "bun.lock": ("bun run", "bun install --frozen-lockfile"),
    "bun.lockb": ("bun run", "bun install --frozen-lockfile"),
    "package-lock.json": ("npm", "npm ci --no-audit --no-fund"),
}
_UNLOCKED = ("npm", "npm install --no-package-lock --no-audit --no-fund")


def script_runner(has_file: Callable[[str], bool]) -> str:
    return _manager(has_file)[0]


def install_command(main: Path, worktree: Path) -> str | None:
    """For a new worktree of a project whose packages the user has installed in the main checkout."""
    if not (main / "node_modules").is_dir() or (worktree / "node_modules").exists():
        return None
    return _manager(lambda name: (worktree / name).exists())[1] if (worktree / "package.json").exists() else None


def _manager(has_file: Callable[[str], bool]) -> tuple[str, str]:
    return next((commands for lock, commands in _MANAGERS.items() if has_file(lock)), _UNLOCKED)
