"""How an output fared in its checks, and how complete it is."""

from harmolog.server.audit.checks import CheckList, checks_of
from harmolog.server.door.operation import Effect, Role, operation
from harmolog.server.door.requests import OutputRequest
from harmolog.server.door.work import Work
from harmolog.server.runs.stored import StoredOutput


@operation(Effect.READS, "GET /runs/{run}/check", role=Role.VIEWER)
def check(work: Work, request: OutputRequest) -> CheckList:
    """List an output's checks, and how many cells of each attribute are filled."""
    return checks_of(StoredOutput.find(work, request.run, request.output))
