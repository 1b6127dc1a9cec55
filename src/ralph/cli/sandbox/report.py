"""The commands that only report. They import no model library, and little else."""

import ralph
from ralph.cli.flags import Branch, Json, Name
from ralph.cli.output import print_json, print_table, say
from ralph.text import count, dollars, one_line

NONE = 'There are no sandboxes. Start one: sandbox ralph NAME --context "…"'


def list_(json: Json = False) -> None:
    """The state follows the last run and the branch. `sandbox status NAME` also looks for uncommitted changes."""
    found = ralph.overviews(ralph.list_sandboxes(ralph.Repository.find()))
    if json:
        return print_json(found)
    rows = [
        (o.name, o.state, o.commits, o.base[:24], dollars(o.status.cost), one_line(o.status.task, 50)) for o in found
    ]
    print_table([("NAME", "STATE", "COMMITS", "BASE", "COST", "TASK"), *rows]) if found else say(NONE)


def status(name: Name = None, branch: Branch = None, json: Json = False) -> None:
    """Outside a sandbox and without a name, it lists them all."""
    from ralph.workspace.sandbox import lookup

    repository = ralph.Repository.find()
    if name is None and not branch and not lookup(repository):
        return list_(json)
    (found,) = ralph.overviews([ralph.find_sandbox(repository, name, branch)], read_files=True)
    if json:
        return print_json(found)
    steps = {"merged": f"sandbox clean {found.name}", "running": "", "missing": f"sandbox clean {found.name}"}
    steps["base gone"] = f"sandbox ralph {found.name} --base BRANCH"
    stale = found.state in ("changed", "interrupted", "new")
    rows = {
        "Sandbox": found.name,
        "State": found.state,
        "Task": one_line(found.status.task),
        "Last run": one_line(found.status.reason),
        "Path": found.path,
        "Branch": f"{found.branch}, {count(found.commits, 'commit')} ahead of {found.base}",
        "Uncommitted": "" if found.uncommitted is None else count(found.uncommitted, "file"),
        "Iterations": found.status.iteration,
        "Cost": dollars(found.status.cost),
        "Next": steps.get(found.state, f"sandbox ralph {found.name}" if stale else found.status.next),
    }
    print_table([row for row in rows.items() if row[1] != ""])


def path(name: Name = None, branch: Branch = None, json: Json = False) -> None:
    """As in: cd "$(sandbox path NAME)"."""
    sandbox = ralph.find_sandbox(ralph.Repository.find(), name, branch)
    print_json(sandbox.path) if json else print(sandbox.path)


def size(name: Name = None, branch: Branch = None, json: Json = False) -> None:
    """Of one sandbox or of all, with the state that Ralph keeps for each."""
    repository = ralph.Repository.find()
    sandboxes = [ralph.find_sandbox(repository, name, branch)] if name or branch else ralph.list_sandboxes(repository)
    sizes = {s.name: ralph.disk_usage(s.path) + ralph.disk_usage(s.run_folder) for s in sandboxes}
    if json:
        return print_json([{"name": name, "bytes": used} for name, used in sizes.items()])
    rows = [(name, f"{used / 1e6:,.1f} MB") for name, used in (*sizes.items(), ("total", sum(sizes.values())))]
    print_table(rows) if sizes else say(NONE)


def roles(json: Json = False) -> None:
    """To override one, put a file of its name, ending in .md.j2, in .ralph/prompts/."""
    from ralph.config.project import ProjectFiles
    from ralph.config.prompts import Prompts

    root = ralph.Repository.main_or_none()
    project = ProjectFiles.in_folder(root) if root else ProjectFiles()
    names = sorted(Prompts(project).names().items(), key=lambda item: ("/" in item[0], item[0]))
    rows = [{"name": name, "source": "project" if own else "built in"} for name, own in names]
    print_json(rows) if json else print_table([("PROMPT", "SOURCE"), *(tuple(row.values()) for row in rows)])
