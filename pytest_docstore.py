"""pytest fixtures for docstore.

pytest loads this in every run, so it sits outside the package and imports docstore only on first use.
"""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from docstore import Database, MongoClient


@pytest.fixture
def docstore_client() -> Iterator["MongoClient"]:
    """A client on a new, empty store in memory."""
    from docstore import MongoClient

    with MongoClient() as client:
        yield client


@pytest.fixture
def docstore_db(docstore_client: "MongoClient") -> "Database":
    """The database `test` of `docstore_client`."""
    return docstore_client.test


@pytest.fixture
def docstore_uri(docstore_client: "MongoClient") -> Iterator[str]:
    """The URI of a server on loopback, for any driver. It serves the store of `docstore_client`."""
    from docstore.server import Server

    with Server(docstore_client._store) as server:
        yield server.uri
