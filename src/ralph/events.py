"""Every event that a listener can get, and the records in them."""

from ralph.journal.events import *  # noqa: F403
from ralph.journal.steps import *  # noqa: F403
