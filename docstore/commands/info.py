"""What drivers and tools ask of a server about itself. docstore answers as the MongoDB that it follows."""

import os
import platform
import struct
import time
import uuid

from bson import Binary, Int64

from docstore.commands import scram
from docstore.commands.arguments import require_admin
from docstore.commands.writes import MOST_STATEMENTS
from docstore.storage import Store
from docstore.values import clock, codec
from docstore.values.codec import Document

MONGODB_VERSION = (8, 0, 0)
MAX_MESSAGE_BYTES = 48_000_000
SESSION_MINUTES = 30

_VERSION_TEXT = ".".join(map(str, MONGODB_VERSION))
_WIRE_VERSION = 25
_started = time.monotonic()


def acknowledge(store: Store, db: str, command: Document) -> Document:
    """For commands such as `ping` and `refreshSessions`, which have nothing to do here."""
    return {}


def start_session(store: Store, db: str, command: Document) -> Document:
    return {"id": {"id": Binary.from_uuid(uuid.uuid4())}, "timeoutMinutes": SESSION_MINUTES}


def hello(store: Store, db: str, command: Document) -> Document:
    return {
        **({"helloOk": True} if command.get("helloOk") else {}),
        **({"saslSupportedMechs": [scram.MECHANISM]} if "saslSupportedMechs" in command else {}),
        "isWritablePrimary" if "hello" in command else "ismaster": True,
        "maxBsonObjectSize": codec.MAX_BYTES,
        "maxMessageSizeBytes": MAX_MESSAGE_BYTES,
        "maxWriteBatchSize": MOST_STATEMENTS,
        "localTime": clock.now(),
        "logicalSessionTimeoutMinutes": SESSION_MINUTES,
        "connectionId": 0,  # The wire server puts each connection's own number here.
        "minWireVersion": 0,
        "maxWireVersion": _WIRE_VERSION,
        "readOnly": False,
    }


def build_info(store: Store, db: str, command: Document) -> Document:
    return {
        "version": _VERSION_TEXT,
        "gitVersion": "docstore",
        "versionArray": [*MONGODB_VERSION, 0],
        "modules": [],
        "bits": 64,
        "debug": False,
        "maxBsonObjectSize": codec.MAX_BYTES,
    }


def server_status(store: Store, db: str, command: Document) -> Document:
    return {
        "version": _VERSION_TEXT,
        "process": "docstore",
        "pid": Int64(os.getpid()),
        "uptime": time.monotonic() - _started,
        "localTime": clock.now(),
        "storageEngine": {"name": "sqlite", "persistent": store.path is not None},
    }


def connection_status(store: Store, db: str, command: Document) -> Document:
    return {"authInfo": {"authenticatedUsers": [], "authenticatedUserRoles": []}}


def host_info(store: Store, db: str, command: Document) -> Document:
    import psutil

    system = {
        "currentTime": clock.now(),
        "hostname": platform.node(),
        "cpuAddrSize": struct.calcsize("P") * 8,
        "memSizeMB": psutil.virtual_memory().total >> 20,
        "numCores": os.cpu_count(),
        "cpuArch": platform.machine(),
    }
    name = platform.system()
    return {"system": system, "os": {"type": name, "name": name, "version": platform.release()}, "extra": {}}


def command_line(store: Store, db: str, command: Document) -> Document:
    """`getCmdLineOpts`, which gives no options. Test suites read it to learn how mongod is deployed."""
    require_admin(db, command)
    return {"argv": ["docstore"], "parsed": {}}


def get_log(store: Store, db: str, command: Document) -> Document:
    """`getLog`, which gives an empty log. Shells ask for it to show start-up warnings."""
    return {"totalLinesWritten": 0, "log": []}
