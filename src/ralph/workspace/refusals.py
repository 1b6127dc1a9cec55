"""What Ralph itself will not commit. Each is a failed check, for the developer to put right."""

from ralph.journal.events import CheckResult
from ralph.workspace import diffs
from ralph.workspace.checks import matches
from ralph.workspace.git import split
from ralph.workspace.workspace import Workspace


def why_not_commit(workspace: Workspace, head: str, tree: str) -> CheckResult | None:
    return _leak(workspace, head, tree) or _nested_repository(workspace, head, tree)


def _leak(workspace: Workspace, head: str, tree: str) -> CheckResult | None:
    paths, recent, last = set(), "", ""
    for path, line in diffs.changed_lines(workspace.git, head, tree):
        if line[0] == "+" and path not in paths:
            # A private key's header and its first line are told apart from a placeholder only together.
            recent = f"{recent}\n{line[1:]}" if path == last and "PRIVATE KEY" in recent[-200:] else line[1:]
            last = path
            if (keys := workspace.secrets.find(recent)) and not matches(path, workspace.settings.allow_secrets):
                had = workspace.git.maybe("cat-file", "blob", f"{head}:{path}") or ""
                paths |= {path} if any(key not in had for key in keys) else set()
    advice = "Read it from the environment, or use an obvious placeholder. The setting allow_secrets exempts a file."
    return CheckResult("secret scan", "failed", f"A key is in {', '.join(sorted(paths))}. {advice}") if paths else None


def _nested_repository(workspace: Workspace, head: str, tree: str) -> CheckResult | None:
    """Git would commit only a pointer to it, so its files would be neither reviewed nor kept."""
    git = workspace.git
    added = [change.path for change in diffs.changes(git, head, tree) if change.status == "A"]
    if not (nested := [path for path in added if (git.root / path / ".git").exists()]):
        return None
    declared = git.maybe("config", "-z", "--blob", f"{tree}:.gitmodules", "--get-regexp", r"\.path$") or ""
    if not (stray := sorted(set(nested) - {entry.partition("\n")[2] for entry in split(declared)})):
        return None
    advice = "Remove its .git folder to keep its files, or ignore it, or declare it in .gitmodules."
    return CheckResult("nested repository", "failed", f"{', '.join(stray)} is a git repository of its own. {advice}")
