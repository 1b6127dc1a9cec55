"""`--dry-run`: all is read and checked, and nothing is run or written."""

from dataclasses import asdict
from pathlib import Path

from ralph.agents.choose import choose_agent
from ralph.agents.seam import describe
from ralph.cli.output import print_json, print_table, say
from ralph.config.sources import Resolved
from ralph.errors import UsageError
from ralph.loop.seats import settle_agents
from ralph.text import count, one_line
from ralph.work.goal import Goal
from ralph.work.listed import ListWork, Survey
from ralph.workspace.checks import as_checks
from ralph.workspace.detection import detect_check
from ralph.workspace.isolations import choose_isolation
from ralph.workspace.programs import project_root
from ralph.workspace.repository import Repository


def preview(work: ListWork | Goal, resolved: Resolved, json: bool) -> None:
    root, settings = project_root(Path.cwd()), resolved.settings
    survey = Survey(one_line(work.condition), 0, 0) if isinstance(work, Goal) else work.survey(root)
    notices = [*resolved.warnings, *survey.notices]
    agent, checks = "none", [check.command for check in as_checks(settings.checks)] * (not settings.no_check)
    try:
        repository = Repository.find(root)
        if not (checks or settings.no_check) and (found := detect_check(repository.git, repository.require_commit())):
            checks = [found.command]
        settled = settle_agents(resolved, root)
        agent = describe(choose_agent(None, settled.settings))
        notices += settled.warnings[len(resolved.warnings) :]
        choose_isolation(settings)
    except UsageError as error:
        notices.append(f"A real run would not start: {error}")
    name = "a goal" if isinstance(work, Goal) else work.layout.main
    if json:
        limits = {"reviews": settings.reviews, "max_iterations": settings.max_iterations, "timeout": settings.timeout}
        print_json({"work": name, **asdict(survey), "agent": agent, "checks": checks, **limits, "notices": notices})
        return
    hourly = f", {count(settings.calls, 'pass')} an hour" if settings.calls else ""
    rows = [
        ("Work:", name + (f", {survey.open:,} open of {count(survey.total, 'task')}" if survey.total else "")),
        ("Next:", survey.next or "nothing; all is done"),
        ("Agent:", agent),
        ("Checks:", ", ".join(map(one_line, checks)) or "none"),
        ("Reviews:", settings.reviews),
        ("Limits:", f"{count(settings.max_iterations, 'iteration')}, {settings.timeout:g} minutes a pass{hourly}"),
    ]
    print_table(rows)
    for notice in notices:
        say(notice)
