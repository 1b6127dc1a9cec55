"""GitHub, through `gh`: issues in, draft pull requests out."""

import asyncio
import json
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ralph.compose.outside import Outside
from ralph.compose.remotes import Hosted, Remotes
from ralph.errors import UsageError
from ralph.text import one_line
from ralph.workspace.repository import Repository

_ISSUE_URL = re.compile(r"(https?://[^/\s]+/[^/\s]+/[^/\s]+/issues/\d+)/?(?:[?#]\S*)?")


@dataclass(frozen=True)
class Issue:
    number: int
    title: str
    body: str
    url: str

    @property
    def request(self) -> str:
        """Without the comments, which anyone can write, and without hidden text, which the user has not seen."""
        shown = re.sub(r"(?ms)(^ {0,3}```.*?(?:^ {0,3}```|\Z)|`[^`\n]{1,500}`)|<!--.*?(?:-->|\Z)", r"\1", self.body)
        return f"# {self.title}\n\n{shown.replace(chr(13), '').strip()}".strip()


@dataclass(frozen=True)
class GitHub:
    outside: Outside
    repo: Hosted

    @classmethod
    async def behind(cls, remotes: Remotes, remote: str | None) -> "GitHub | None":
        """None if the remote is somewhere else. Another host counts once `gh` knows it."""
        outside = Outside(remotes.repository)
        if not remote or not (repo := await asyncio.to_thread(remotes.hosted, remote)):
            return None
        if repo.host not in ("github.com", os.environ.get("GH_HOST")):
            try:
                await outside.run("gh", ["gh", "auth", "status", f"--hostname={repo.host}"])
            except UsageError:
                return None
        return cls(outside, repo)

    @classmethod
    async def of_project(cls, repo: Path | str = ".") -> "GitHub":
        repository = await asyncio.to_thread(Repository.find, repo)
        remotes = await asyncio.to_thread(Remotes.of, repository)
        home, _ = await asyncio.to_thread(lambda: remotes.home_of(repository.git.branch()))
        if not (github := await cls.behind(remotes, "upstream" if "upstream" in remotes.names else home)):
            raise UsageError("This repository has no remote on GitHub. Add one, or give the issue's whole URL.")
        return github

    async def ask(self, what: str, *arguments: str, stdin: str = "") -> str:
        return await self.outside.run(what, ["gh", *arguments, f"--repo={self.repo}"], stdin=stdin)

    async def labelled(self, label: str, limit: int = 1000) -> list[Issue]:
        """The open issues with this label."""
        # gh reads the flag as a line of CSV.
        quoted = '"' + label.replace('"', '""') + '"'
        flags = (f"--label={quoted}", f"--limit={limit}", "--state=open", "--json=number,title,body,url")
        return [_issue(found) for found in json.loads(await self.ask("Listing the issues", "issue", "list", *flags))]

    async def pull_request_for(self, owner: str, branch: str, commit: str, known: str | None) -> str | None:
        """An open one from this branch, or a closed one that was for this work. Branch names get reused."""
        flags = (f"--head={branch}", "--state=all", "--limit=100", "--json=url,state,headRefOid,headRepositoryOwner")
        for found in json.loads(await self.ask("Looking for the pull request", "pr", "list", *flags)):
            ours = (found["headRepositoryOwner"] or {}).get("login", "").lower() == owner.lower()
            if ours and (found["state"] == "OPEN" or found["headRefOid"] == commit or found["url"] == known):
                return str(found["url"])
        return None

    async def open_draft(self, owner: str, branch: str, base: str | None, title: str, body: str) -> str:
        head = branch if owner.lower() == self.repo.owner.lower() else f"{owner}:{branch}"
        flags = [
            "--draft",
            f"--head={head}",
            f"--title={title}",
            "--body-file=-",
            *([f"--base={base}"] if base else []),
        ]
        return (await self.ask("Opening the pull request", "pr", "create", *flags, stdin=body)).rpartition("\n")[2]


def _issue(found: dict[str, Any]) -> Issue:
    return Issue(found["number"], found["title"], found["body"] or "", found["url"])


async def read_issue(reference: str | int, repo: Path | str = ".") -> Issue:
    """`reference` is a number in this project's repository, or a URL."""
    text, fields = str(reference).strip(), "--json=number,title,body,url"
    what = f"Reading issue {one_line(text, 100)}"
    if re.fullmatch(r"#?[0-9]{1,12}", text):
        answer = await (await GitHub.of_project(repo)).ask(what, "issue", "view", text.lstrip("#"), fields)
    elif url := _ISSUE_URL.fullmatch(text):
        answer = await Outside(Repository.find(repo)).run(what, ["gh", "issue", "view", url[1], fields])
    else:
        raise UsageError(f"{one_line(repr(text), 100)} is not an issue. Give its number or its URL.")
    return _issue(json.loads(answer))
