"""A scripted model on a loopback server, for testing code that uses Ralph with everything else real."""

from ralph.testing.script import CLEAN, Call, Fault, Reply, Request, review
from ralph.testing.server import ScriptedModel

__all__ = ["CLEAN", "Call", "Fault", "Reply", "Request", "ScriptedModel", "review"]
