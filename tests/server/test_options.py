"""What a driver asks for is honoured or refused, and never ignored."""

import pymongo
import pytest
from pymongo.errors import OperationFailure
from pymongo.read_concern import ReadConcern
from pymongo.server_api import ServerApi

import docstore
from tests.server.test_access import code_of


def test_a_strict_client_keeps_to_the_stable_api(server):
    with pymongo.MongoClient(server.uri, server_api=ServerApi("1", strict=True)) as client:
        client.test.c.insert_one({"_id": 1})
        assert client.test.c.count_documents({}) == 1
        assert code_of(client.test.c.distinct, "_id") == 323
        assert code_of(client.test.c.aggregate, [{"$indexStats": {}}]) == 323
        assert code_of(client.test.c.create_index, [("a", "text")]) == 323
        assert code_of(client.test.c.find_one, no_cursor_timeout=True) == 323
        assert code_of(client.test.command, "connectionStatus") == 323
    assert code_of(docstore.MongoClient, server_api=ServerApi("1", strict=True)) == 115


@pytest.mark.parametrize(("fields", "code"), [({"apiVersion": "2"}, 322), ({"apiStrict": True}, 4886600)])
def test_the_api_version_is_checked(remote, fields, code):
    assert code_of(remote.command, "ping", **fields) == code


def test_a_snapshot_is_read_only_in_a_transaction(remote):
    with remote.client.start_session(snapshot=True) as session:
        assert code_of(remote.c.find_one, session=session) == 115
    with remote.client.start_session() as session, session.start_transaction(ReadConcern("snapshot")):
        assert remote.c.find_one(session=session) is None


def test_explain_takes_what_its_command_takes(remote):
    careful = remote.c.with_options(read_concern=ReadConcern("majority"))
    assert "queryPlanner" in careful.find({"a": 1}, collation={"locale": "simple"}).explain()


def test_a_stage_of_the_whole_database_is_refused_by_name(remote):
    with pytest.raises(OperationFailure, match=r"does not support .*\$changeStream"):
        remote.watch()
    assert code_of(remote.client.admin.aggregate, [{"$currentOp": {}}]) == 115


def test_each_connection_has_its_own_id(server, remote):
    with pymongo.MongoClient(server.uri) as other:
        assert other.admin.command("hello")["connectionId"] != remote.command("hello")["connectionId"]


def test_what_pymongos_own_suite_asks_at_its_start(remote):
    assert remote.client.admin.command("getCmdLineOpts")["parsed"] == {}
    assert remote.client.admin.command("getParameter", "*")["enableTestCommands"] is False


def test_the_profiler_keeps_comments_and_hints(remote):
    remote.c.insert_one({})
    remote.command("profile", 2)
    remote.c.delete_many({}, comment="why", hint="_id_")
    noted = remote.system.profile.find_one({"op": "remove"})["command"]
    assert noted == {"q": {}, "limit": 0, "hint": {"$hint": "_id_"}, "comment": "why"}


@pytest.mark.parametrize("password", ["\N{SOFT HYPHEN}", "a\a"])
def test_a_password_that_cannot_be_prepared(remote, password):
    assert code_of(remote.command, "createUser", "ann", pwd=password, roles=[]) == 50692


@pytest.mark.parametrize("level", ["linearizable", "available"])
def test_a_transaction_refuses_some_read_concerns(remote, memory_db, level):
    for db in (remote, memory_db):
        with db.client.start_session() as session:
            session.start_transaction(ReadConcern(level))
            assert code_of(db.c.find_one, session=session) == 72
