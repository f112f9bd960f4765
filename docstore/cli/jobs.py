"""`docstore jobs`."""

import json
from collections.abc import Sequence

import click

from docstore.api.database import Database
from docstore.api.map_reduce import Job
from docstore.cli import options
from docstore.cli.reporting import tell
from docstore.jobs import records
from docstore.values.codec import Document


@click.command(short_help="Watch and steer background jobs.")
@options.store_option("The store that the jobs run on.")
@click.argument("action", type=click.Choice(["status", "cancel", "priority", "remove"]), required=False)
@click.argument("ids", metavar="[ID]...", nargs=-1)
def jobs(store: str, action: str | None, ids: tuple[str, ...]) -> None:
    """List the jobs that start_map_reduce began on a store, in any process, or act on some.

    \b
    Examples:
      docstore jobs --store hits.db
      docstore jobs --store hits.db status 3f2a9c1b7d40       one line of JSON a job
      docstore jobs --store hits.db priority 3f2a9c1b7d40 0   0 is the highest
      docstore jobs --store hits.db cancel 3f2a9c1b7d40
      docstore jobs --store hits.db remove 3f2a9c1b7d40       forget a job that has ended
    """
    priority = 0
    if action == "priority":
        if len(ids) < 2 or not ids[-1].isdecimal():
            raise click.UsageError(
                "priority takes a job's id and then a whole number, where 0 is the highest"
            )
        ids, priority = ids[:-1], int(ids[-1])
    if action in ("cancel", "remove") and not ids:
        raise click.UsageError(f"{action} needs a job's id")
    with options.open_existing(store) as db:
        chosen = [db.get_job(id) for id in ids or _all_ids(db)]
        if action is None:
            _list([job.status() for job in chosen])
        elif action == "status":
            for job in chosen:
                click.echo(json.dumps(job.status()))
        elif action == "remove":
            for job in chosen:
                job.remove()
                tell(f"Removed job {job.id}")
        elif ended := [job for job in chosen if not _steer(job, action, priority)]:
            states = (f"job {job.id} has already ended: it is {job['state']}" for job in ended)
            raise click.ClickException("; ".join(states))


def _all_ids(db: Database) -> list[str]:
    return [record["id"] for record in records.read_all(db._store)]


def _steer(job: Job, action: str, priority: int) -> bool:
    """False if the job had ended."""
    if action == "cancel" and job.cancel():
        tell(f"Cancelled job {job.id}")
    elif action == "priority" and job["state"] in records.ACTIVE:
        job.set_priority(priority)
        tell(f"Job {job.id} has priority {priority}")
    else:
        return False
    return True


def _list(statuses: Sequence[Document]) -> None:
    if not statuses:
        tell("The store has no jobs")
        return
    rows = [("ID", "STATE", "PRIORITY", "BATCHES", "CREATED (UTC)", "INPUT"), *map(_row, statuses)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        click.echo("  ".join(map(str.ljust, row, widths)).rstrip())


def _row(status: Document) -> tuple[str, ...]:
    batches = "{done}/{total}".format(**status["batches"])
    input = f"{status['db']}.{status['collection']}" if status["collection"] else "-"
    created = status["created"][:19].replace("T", " ")
    return status["id"], status["state"], str(status["priority"]), batches, created, input
