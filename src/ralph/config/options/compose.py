"""Compositions."""

from dataclasses import dataclass

from ralph.config.option import option


@dataclass(frozen=True, kw_only=True)
class ComposeOptions:
    pr: bool = option(
        False, "Push clean work and open a draft pull request without asking.", flags=("--pr/--no-pr",), stored=False
    )
    remote: str | None = option(None, "The git remote to push to.", project=False, metavar="NAME")
