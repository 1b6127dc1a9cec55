"""The table of these commands. Every command line imports it, so it imports nothing heavy."""

from ralph.cli.dispatch import Entry, Group

COMMANDS: dict[str, Entry | Group] = {
    "report": Entry("batch.report:report", "Report on a run, as text, JSON or one HTML page."),
    "batch": Entry("batch.batch:batch", "Take many requests through a composition at once.", passes_on=True),
    "worker": Entry("batch.batch:worker", "Work on the batches that are sent to a Temporal server.", passes_on=True),
}
