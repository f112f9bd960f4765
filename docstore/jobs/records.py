"""A job's record. It lives in the store, so any process can watch or steer the job, and holds no code."""

import os
import uuid
from collections.abc import Collection, Mapping
from datetime import datetime, timezone
from typing import Any

from bson.errors import InvalidDocument

from docstore.errors import Code, failure
from docstore.mapreduce import storable
from docstore.storage import Namespace, Store, Transaction
from docstore.values import codec
from docstore.values.codec import Document

ACTIVE = ("queued", "running")
UNSUCCESSFUL = ("failed", "cancelled")
DEFAULT_PRIORITY = 5

_TOPIC = "jobs"
_SHOWN = (
    *("id", "state", "priority", "db", "collection", "out", "recovers", "created", "finished"),
    *("batches", "counts", "counters", "errors", "plan", "timeMillis"),
)


def create(store: Store, options: Mapping[str, Any], **fields: Any) -> str:
    kept = {name: value for name, value in options.items() if _survives_bson(value) and name != "finalize"}
    record = {
        "id": uuid.uuid4().hex[:12],
        "state": "queued",
        "created": now(),
        "batches": {"done": 0, "total": 0},
        "counts": {"input": 0, "emit": 0, "reduce": 0, "output": 0},
        "counters": {},
        "errors": [],
        "options": kept,
        "unstored": [name for name, value in options.items() if name not in kept and value is not None],
        "owner": _process(os.getpid()),
        **fields,
    }
    with store.write() as transaction:
        if fields["recovers"]:
            _check_not_recovered(store, fields["recovers"])
        transaction.notes(_TOPIC).put(record["id"], record)
    return str(record["id"])


def _check_not_recovered(store: Store, id: str) -> None:
    """Refuse a second recovery of a job, which would reduce the same input onto the target twice."""
    for record in read_all(store):
        if record["recovers"] == id and record["state"] not in UNSUCCESSFUL:
            raise failure(Code.IllegalOperation, f"job {id} was already recovered, as job {record['id']}")


def read(store: Store, id: str) -> Document:
    with store.read() as transaction:
        record = transaction.notes(_TOPIC).get(id)
    if record is None:
        raise failure(Code.NoSuchKey, f"there is no job {id!r} in this store")
    return _noticing_death(store, record)


def read_all(store: Store) -> list[Document]:
    """The records of all jobs, oldest first."""
    with store.read() as transaction:
        found = transaction.notes(_TOPIC).all().values()
    return sorted((_noticing_death(store, record) for record in found), key=lambda record: record["created"])


def update(store: Store, id: str, states: Collection[str] = ACTIVE, /, **fields: Any) -> bool:
    """Change the record, if the job is in one of these states. Returns whether it was."""
    with store.write() as transaction:
        notes = transaction.notes(_TOPIC)
        record = notes.get(id)
        if record is None or record["state"] not in states:
            return False
        notes.put(id, record | fields)
    return True


def remove(store: Store, id: str) -> None:
    with store.write() as transaction:
        record = read(store, id)
        if record["state"] in ACTIVE:
            raise failure(Code.IllegalOperation, f"job {id} is {record['state']}: cancel it first")
        _delete(transaction, record)


def _delete(transaction: Transaction, record: Document) -> None:
    transaction.notes(_TOPIC).delete(record["id"])
    for page in range(record.get("pages", 0)):
        transaction.notes(_rows_topic(record["id"])).delete(str(page))
    transaction.erase_deleted_notes()


def forget(store: Store, db: str, collection: str | None = None) -> None:
    """Delete the records of a dropped collection's or database's jobs, since they hold some of its data.

    A job that is still active goes on from its snapshot, but saves neither its options nor its rows."""
    with store.write() as transaction:
        for record in read_all(store):
            origin = _origin(record)
            if origin.db != db or collection not in (None, origin.name):
                continue
            if record["state"] not in ACTIVE:
                _delete(transaction, record)
                continue
            unstored = [*record["unstored"], *(record["options"].keys() - {"out"})]
            kept = {name: value for name, value in record["options"].items() if name == "out"}
            update(store, record["id"], options=kept, unstored=unstored, rowsLost=f"{origin} was dropped")
            transaction.erase_deleted_notes()


def follow_rename(store: Store, source: Namespace, target: Namespace) -> None:
    with store.write() as transaction:
        notes = transaction.notes(_TOPIC)
        for id, record in notes.all().items():
            if _origin(record) == source:
                notes.put(id, record | {"origin": str(target)})


def _origin(record: Document) -> Namespace:
    """The collection that the job's input came from. Format 1 did not record it."""
    return Namespace(*record.get("origin", f"{record['db']}.{record['collection']}").split(".", 1))


def status(record: Document) -> Document:
    return {name: record.get(name) for name in _SHOWN}


def now() -> str:
    return datetime.now(timezone.utc).isoformat()


def save_rows(store: Store, id: str, rows: list[Document]) -> Document:
    """Keep inline rows for other processes. Gives the record's fields that tell where, or why not."""
    size = codec.MAX_BYTES // 2
    try:
        data = b"".join([storable.encode(row, "a row") for row in rows])
    except InvalidDocument as error:
        return {"rowsLost": str(error)}
    with store.write() as transaction:
        if "rowsLost" in read(store, id):
            return {}
        starts = range(0, len(data), size)
        for page, start in enumerate(starts):
            transaction.notes(_rows_topic(id)).put(str(page), {"data": data[start : start + size]})
    return {"pages": len(starts)}


def load_rows(store: Store, record: Document) -> list[Document]:
    if "rowsLost" in record:
        message = f"only the Job that start_map_reduce returned has these rows, since {record['rowsLost']}"
        raise failure(Code.IllegalOperation, message)
    with store.read() as transaction:
        pages = transaction.notes(_rows_topic(record["id"])).all()
    return codec.decode_all(b"".join([pages[str(page)]["data"] for page in range(record["pages"])]))


def _rows_topic(id: str) -> str:
    return f"rows of job {id}"


def _survives_bson(value: Any) -> bool:
    try:
        body = codec.encode({"value": value})
        return len(body) < 2**20 and bool(codec.decode(body)["value"] == value)
    except Exception:
        return False


def _process(pid: int) -> Document | None:
    """What identifies a living process, or None: its number, which can be used again, and its start time."""
    import psutil

    try:
        process = psutil.Process(pid)
        if process.status() == psutil.STATUS_ZOMBIE:
            return None
        # Counted from boot, it stays put when the clock is set.
        return {"pid": pid, "started": process.create_time() - psutil.boot_time()}
    except psutil.Error:
        return None


def _noticing_death(store: Store, record: Document) -> Document:
    """The record, shown as failed if its job is active but its process has died."""
    if record["state"] not in ACTIVE:
        return record
    owner = record["owner"]
    found = _process(owner["pid"])
    if found and abs(found["started"] - owner["started"]) < 2:
        return record
    with store.read() as transaction:  # It may have finished just before it left.
        latest = transaction.notes(_TOPIC).get(record["id"]) or record
    if latest["state"] not in ACTIVE:
        return latest
    message = f"the process that ran the job (pid {owner['pid']}) died"
    error = {"batch": None, "phase": None, "message": message, "traceback": None}
    return latest | {"state": "failed", "errors": [*latest["errors"], error]}
