"""Each attribute's values beside those of the columns that fill it."""

from harmolog.server.door.operation import Effect, Result, Role, operation
from harmolog.server.door.requests import PageRequest, RunRequest
from harmolog.server.door.work import Work
from harmolog.server.runs.distributions import Comparison, distributions_of
from harmolog.server.runs.stored import StoredOutput


class DistributionsRequest(RunRequest, PageRequest):
    pass


class Distributions(Result):
    holds_rows = True

    attributes: list[Comparison]


@operation(Effect.READS, "GET /runs/{run}/distributions", role=Role.VIEWER)
def list_distributions(work: Work, request: DistributionsRequest) -> Distributions:
    """Show the values of a page of the newest output's attributes, and of the source columns that fill each."""
    return Distributions(attributes=request.page(distributions_of(StoredOutput.find(work, request.run))))
