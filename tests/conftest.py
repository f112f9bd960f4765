import compileall
import gzip
from functools import partial

import freezegun
import pytest
from hypothesis import HealthCheck, settings

import docstore
from docstore.storage.packing import PACKING
from tests import seams

settings.register_profile(
    "seeded",
    max_examples=60,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
freezegun.configure(extend_ignore_list=["_pytest.timing"])  # A frozen clock would spoil `--durations`.


def pytest_configure(config):
    """Many tests start Python. Under PYTHONDONTWRITEBYTECODE, each would compile the whole package again."""
    if not hasattr(config, "workerinput"):
        compileall.compile_dir(docstore.__path__[0], quiet=2)


@pytest.fixture
def packed(monkeypatch):
    """Tiny collections are packed as large ones are: in blocks of a few rows, with their ids in runs."""
    for name, value in {"fewest_documents": 1, "block_rows": 3, "shortest_run": 2}.items():
        monkeypatch.setattr(PACKING, name, value)


@pytest.fixture(params=["memory", "file"])
def store_path(request, tmp_path):
    """In memory, rows stay loose as they do in a user's tests. On a file they are packed."""
    if request.param == "memory":
        return None
    request.getfixturevalue("packed")
    return tmp_path / "store.db"


@pytest.fixture
def client(store_path):
    with docstore.MongoClient(path=store_path) as client:
        yield client


@pytest.fixture
def db(client):
    """A database in memory, then on a file."""
    return client.test


@pytest.fixture
def memory_db():
    """For behaviour that storage has no part in."""
    with docstore.connect() as db:
        yield db


@pytest.fixture
def write(tmp_path):
    """Saves text or bytes under a name, packed if that ends in .gz."""

    def write(name, content):
        data = content.encode() if isinstance(content, str) else content
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
        return path

    return write


@pytest.fixture
def loaded(write, memory_db):
    """The documents of a file with this content, without `_id`."""

    def loaded(name, content, **options):
        memory_db.loaded.drop()
        memory_db.loaded.load(write(name, content), **options)
        return list(memory_db.loaded.find({}, {"_id": 0}))

    return loaded


@pytest.fixture
def log():
    """Lines of a combined log, each with its number as its size."""

    def log(start, stop):
        line = '192.0.2.1 - - [05/Mar/2024:10:00:00 +0000] "GET /{0} HTTP/1.1" 200 {0} "-" "probe/1"\n'
        return "".join(map(line.format, range(start, stop)))

    return log


@pytest.fixture
def in_pieces(monkeypatch):
    """Call it to make columns take the ways of large input: many segments, row groups, tasks and pages."""
    return partial(seams.columns_in_pieces, monkeypatch)
