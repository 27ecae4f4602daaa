"""Commands for the second review."""

from typing import Annotated

from typer import Argument, Option, Typer

from harmolog.primitives.wording import counted
from harmolog.server.fronts.cli import options
from harmolog.server.fronts.cli.session import perform
from harmolog.server.fronts.cli.terminal import outcome, print_json, print_page, say

commands = Typer()
group = Typer(help="Have decisions approved before they become precedents.", no_args_is_help=True)
commands.add_typer(group, name="approvals")


@group.command()
def require(
    project: options.Project = "default",
    off: Annotated[bool, Option("--off", help="Stop requiring it.")] = False,
    as_json: options.AsJson = False,
) -> None:
    """Require a second reviewer for the project's decisions from now on."""
    from harmolog.server.operations import approvals

    policy = perform(approvals.set_policy, approvals.PolicyRequest(project=project, second_review=not off))
    if as_json:
        return print_json(policy)
    return say(f"Decisions in {policy.project} need {'a' if policy.second_review else 'no'} second reviewer.")


@group.command("list")
def list_unapproved(
    project: options.Project = "default",
    limit: options.Limit = 100,
    offset: options.Offset = 0,
    as_json: options.AsJson = False,
) -> None:
    """List the decisions that wait for approval."""
    from harmolog.server.operations import approvals

    found = perform(approvals.list_unapproved, approvals.WaitingRequest(project=project, limit=limit, offset=offset))
    if as_json:
        return print_json(found)
    rows = [(d.id, d.author, d.dataset, outcome(d), d.reason) for d in found.decisions]
    return print_page(("Id", "By", "Dataset", "Decision", "Reason"), rows, found.total, offset, "waiting decision")


@group.command("add")
def approve(decisions: Annotated[list[str], Argument(metavar="DECISION...")], as_json: options.AsJson = False) -> None:
    """Approve other people's decisions."""
    from harmolog.server.operations import approvals

    approved = perform(approvals.approve, approvals.ApproveRequest(decisions=decisions))
    return print_json(approved) if as_json else say(f"Approved {counted(len(approved.decisions), 'decision')}.")
