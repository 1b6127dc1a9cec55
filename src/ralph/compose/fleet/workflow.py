"""All that Temporal knows of a request: names and commit ids."""

from dataclasses import dataclass
from datetime import timedelta

from temporalio import workflow
from temporalio.api.enums.v1 import TaskQueueType
from temporalio.api.taskqueue.v1 import TaskQueue
from temporalio.api.workflowservice.v1 import DescribeTaskQueueRequest
from temporalio.client import Client
from temporalio.common import RetryPolicy
from temporalio.envconfig import ClientConfig
from temporalio.service import RPCError

from ralph.errors import UsageError
from ralph.secrets import Secrets
from ralph.text import one_line

ACTIVITY = "ralph-work"
ATTEMPTS = 25


@dataclass(frozen=True)
class Ticket:
    orders: str
    """The commit that holds the request."""
    name: str
    heartbeat: float
    """Seconds of silence after which its worker counts as dead."""


@workflow.defn(name="ralph-request", sandboxed=False)
class RequestWorkflow:
    @workflow.run
    async def run(self, ticket: Ticket) -> str:
        """Returns how the request ended, in a word. Only a worker's failure is retried, never an ending."""
        state: str = await workflow.execute_activity(
            ACTIVITY,
            ticket,
            # The loop's own limits are what ends the work.
            start_to_close_timeout=timedelta(days=30),
            heartbeat_timeout=timedelta(seconds=ticket.heartbeat),
            retry_policy=RetryPolicy(maximum_interval=timedelta(minutes=1), maximum_attempts=ATTEMPTS),
            cancellation_type=workflow.ActivityCancellationType.WAIT_CANCELLATION_COMPLETED,
        )
        return state


async def has_workers(client: Client, queue: str) -> bool:
    """Whether any has polled in the last few minutes."""
    kind = TaskQueueType.TASK_QUEUE_TYPE_WORKFLOW
    asked = DescribeTaskQueueRequest(namespace=client.namespace, task_queue=TaskQueue(name=queue), task_queue_type=kind)
    try:
        return bool((await client.workflow_service.describe_task_queue(asked)).pollers)
    except RPCError as error:
        raise UsageError(f"The Temporal server refused: {one_line(error.message)}") from error


async def connect(address: str) -> Client:
    """The namespace, TLS and an API key come from Temporal's own variables and settings file."""
    try:
        options = ClientConfig.load_client_connect_config()
        options["target_host"] = address
        return await Client.connect(**options)
    except (RuntimeError, ValueError) as error:
        said = one_line(Secrets().redact(str(error)), 160)
        fix = "Check the address, or start one with `temporal server start-dev`."
        raise UsageError(f"No Temporal server answers at {one_line(address)} ({said}). {fix}") from error
