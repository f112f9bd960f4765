"""Who may do what. A stranger is played by a server that cannot show its peers to be its own user."""

import os
import socket
import subprocess
import sys

import pymongo
import pytest
from pymongo import InsertOne
from pymongo.errors import OperationFailure

import docstore
from docstore.server import Server, listener, peers
from tests.server.conftest import Wire

JOB = {"mapReduce": "c", "map": "function () { emit(1, 1); }", "reduce": "function (k, v) { return 1; }"}
USERS = {
    "reader": ["read"],
    "writer": ["readWrite"],
    "owner": ["dbOwner"],
    "anywhere": [{"role": "readWriteAnyDatabase", "db": "admin"}],
    "root": [{"role": "root", "db": "admin"}],
}


@pytest.fixture(scope="module")
def local():
    with docstore.MongoClient() as client:
        client.shop.c.insert_one({"_id": 1})
        client.secret.c.insert_one({"_id": 1})
        for name, roles in USERS.items():
            client.shop.command("createUser", name, pwd="pä ss", roles=roles)
        yield client


@pytest.fixture(scope="module")
def stranger(local):
    """Logs in to the database `shop`, as another account would."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(listener, "is_own_user", lambda link: False)
        server = Server(local._store)
    clients = {}

    def log_in(name=None, password="pä ss"):
        if (name, password) not in clients:
            login = {"username": name, "password": password, "authSource": "shop"} if name else {}
            clients[name, password] = pymongo.MongoClient(server.uri, **login)
        return clients[name, password]

    with server:
        yield log_in
        for client in clients.values():
            client.close()


def code_of(work, *args, **options):
    try:
        work(*args, **options)
    except OperationFailure as error:
        return error.code
    return None


@pytest.fixture(params=["kernel", "psutil"])
def link(request, monkeypatch):
    """The server's end of a connection, and the client's."""
    if request.param == "psutil":
        monkeypatch.setattr(peers, "sys", type("sys", (), {"platform": "darwin"}))
    with (
        socket.create_server(("127.0.0.1", 0)) as listening,
        socket.create_connection(listening.getsockname()) as client,
        listening.accept()[0] as accepted,
    ):
        yield accepted, client


def test_a_peer_is_our_own_user_only_while_that_can_be_shown(link):
    accepted, client = link
    assert peers.is_own_user(accepted)
    client.close()
    assert not peers.is_own_user(accepted)


@pytest.mark.skipif(sys.platform != "linux" or os.geteuid(), reason="only root can play a second user")
@pytest.mark.parametrize("platform", ["linux", "darwin"])
@pytest.mark.parametrize(("user", "is_own"), [(0, True), (65534, False)])
def test_a_peer_in_another_process(monkeypatch, platform, user, is_own):
    monkeypatch.setattr(peers, "sys", type("sys", (), {"platform": platform}))
    with socket.create_server(("127.0.0.1", 0)) as listening:
        code = (
            f"import os, socket; os.setuid({user}); link = socket.socket();"
            f"link.connect({listening.getsockname()}); link.recv(1)"
        )
        with subprocess.Popen([sys.executable, "-S", "-c", code]), listening.accept()[0] as accepted:
            assert peers.is_own_user(accepted) == is_own


def test_a_stranger_gets_only_the_handshake(stranger):
    assert stranger().admin.command("ping") == {"ok": 1}
    with pytest.raises(OperationFailure, match=r"requires authentication.*operating-system user") as raised:
        stranger().shop.c.find_one()
    assert raised.value.code == 13
    assert code_of(stranger().admin.command, "createUser", "me", pwd="x", roles=["root"]) == 13


def test_exposure_opens_it_to_all(local, monkeypatch):
    monkeypatch.setattr(listener, "is_own_user", lambda link: False)
    with Server(local._store, expose=True) as server, pymongo.MongoClient(server.uri) as client:
        assert client.secret.c.find_one() == {"_id": 1}


@pytest.mark.parametrize(("name", "password"), [("reader", "wrong"), ("nobody", "pä ss")])
def test_a_wrong_login_fails(stranger, name, password):
    assert code_of(stranger(name, password).shop.c.find_one) == 18


@pytest.mark.parametrize("payload", [b"", b"c=biws,r=x,p=" + b"A" * 43 + b"=", "text"])
def test_a_login_cannot_skip_its_proof(local, payload):
    with Server(local._store) as server, (wire := Wire(server.port)).socket:
        start = {"saslStart": 1, "mechanism": "SCRAM-SHA-256", "payload": b"n,,n=root,r=x", "$db": "shop"}
        assert wire.ask(Wire.msg(start))[1]["ok"] == 1
        for _ in range(2):
            assert wire.ask(Wire.msg({"saslContinue": 1, "payload": payload}))[1]["code"] == 18
        assert wire.ask(Wire.msg({"connectionStatus": 1}))[1]["authInfo"]["authenticatedUsers"] == []


def test_the_servers_own_user_keeps_full_access_whatever_the_roles(local):
    with Server(local._store) as server:
        login = {"username": "reader", "authSource": "shop"}
        with pymongo.MongoClient(server.uri, **login, password="pä ss") as client:
            assert client.secret.c.find_one() == {"_id": 1}
            status = client.admin.command("connectionStatus")["authInfo"]
            assert status["authenticatedUsers"] == [{"user": "reader", "db": "shop"}]
        with pymongo.MongoClient(server.uri, **login, password="wrong") as client:
            assert code_of(client.secret.c.find_one) == 18


def pipeline(*stages):
    return {"aggregate": "c", "pipeline": list(stages), "cursor": {}}


@pytest.mark.parametrize(
    ("db", "command", "allowed"),
    [
        ("shop", {"find": "c"}, "reader writer owner anywhere"),
        ("shop", {"listCollections": 1}, "reader writer owner anywhere"),
        ("shop", {**JOB, "out": {"inline": 1}}, "reader writer owner anywhere"),
        ("shop", {"insert": "d", "documents": [{}]}, "writer owner anywhere"),
        ("shop", {"insert": "d", "documents": [{}], "bypassDocumentValidation": True}, "owner"),
        ("shop", {"drop": "d"}, "writer owner anywhere"),
        ("shop", {**JOB, "out": "d"}, "writer owner anywhere"),
        ("shop", pipeline({"$out": "d"}), "writer owner anywhere"),
        ("shop", {"collMod": "c"}, "owner"),
        ("shop", {"usersInfo": 1}, "owner"),
        ("shop", {"usersInfo": {"user": "x", "db": "admin"}}, ""),
        ("shop", {"grantRolesToUser": "root", "roles": [{"role": "root", "db": "admin"}]}, ""),
        ("secret", {"find": "c"}, "anywhere"),
        ("secret", {"explain": {"find": "c"}}, "anywhere"),
        ("shop", {**JOB, "out": {"merge": "d", "db": "secret"}}, "anywhere"),
        ("shop", pipeline({"$merge": {"into": {"db": "secret", "coll": "d"}}}), "anywhere"),
        ("admin", {"renameCollection": "secret.none", "to": "shop.mine"}, "anywhere"),
        ("admin", {"find": "system.users"}, ""),
        ("admin", pipeline({"$facet": {"a": [{"$unionWith": "system.users"}]}}), ""),
        ("admin", pipeline({"$lookup": {"from": "system.users", "pipeline": [], "as": "a"}}), ""),
        ("admin", {"create": "mine", "viewOn": "system.users", "pipeline": []}, ""),
        ("admin", {"serverStatus": 1}, ""),
    ],
)
def test_roles(stranger, db, command, allowed):
    admitted = [name for name in USERS if code_of(stranger(name)[db].command, command) != 13]
    assert admitted == [*allowed.split(), "root"]


def test_a_bulk_write_needs_every_database(stranger):
    writes = [InsertOne({}, namespace="shop.d"), InsertOne({}, namespace="secret.e")]
    with pytest.raises(OperationFailure, match="batch op errors"):
        stranger("writer").bulk_write(writes)
    assert stranger("root").secret.e.count_documents({}) == 0
    assert stranger("writer").bulk_write(writes[:1]).inserted_count == 1


def test_a_user_sees_only_its_own_databases(stranger):
    assert stranger("reader").list_database_names() == ["shop"]


def test_changes_to_a_user_act_on_open_connections(local, stranger):
    local.shop.command("createUser", "a,b=c", pwd="pä ss", roles=["read"])
    things = stranger("a,b=c").shop.things
    assert code_of(things.insert_one, {}) == 13
    local.shop.command("grantRolesToUser", "a,b=c", roles=["readWrite"])
    assert code_of(things.insert_one, {}) is None
    local.shop.command("dropUser", "a,b=c")
    local.shop.command("createUser", "a,b=c", pwd="another", roles=["readWrite"])
    assert code_of(things.find_one) == 13


def test_only_salted_keys_are_stored(tmp_path):
    with docstore.connect(tmp_path / "store.db") as db:
        for name in "ab":
            db.command("createUser", name, pwd="correct horse", roles=[])
        first, second = (user["credentials"] for user in db.client.admin.system.users.find())
    assert first != second
    assert b"correct horse" not in (tmp_path / "store.db").read_bytes()


@pytest.mark.parametrize(
    ("command", "is_allowed"),
    [
        ({"insert": "restored", "documents": [{}], "bypassDocumentValidation": True}, True),
        ({"drop": "restored"}, True),
        ({"update": "c", "updates": [{"q": {}, "u": {"a": 1}}]}, False),
        ({"delete": "c", "deletes": [{"q": {}, "limit": 0}]}, False),
        ({"dropIndexes": "c", "index": "*"}, False),
        ({"dropDatabase": 1}, False),
    ],
)
def test_restore_adds_but_does_not_change(stranger, user_with, command, is_allowed):
    assert code_of(user_with("restore", "admin").shop.command, command) == (None if is_allowed else 13)


@pytest.fixture
def user_with(local, stranger):
    def log_in(role, db="shop"):
        name = f"with {role}"
        if not local.shop.command("usersInfo", name)["users"]:
            local.shop.command("createUser", name, pwd="pä ss", roles=[{"role": role, "db": db}])
        return stranger(name)

    return log_in


def test_an_administrator_cannot_read_a_collection_as_the_profile(user_with):
    client = user_with("dbAdmin")
    assert code_of(client.shop["system.profile"].find_one) is None
    assert code_of(client.shop.c.rename, "system.profile") == 13
    assert code_of(client.shop.command, "create", "system.profile", viewOn="c") == 13
    assert code_of(client.shop["system.profile"].insert_one, {}) == 13


def test_cursors_and_transactions_end_with_the_rights_that_they_used(local, user_with):
    client = user_with("readWrite")
    client.shop.cards.insert_many({"_id": n} for n in range(5))
    cursor = client.shop.cards.find(batch_size=1)
    assert [next(cursor), next(cursor)] == [{"_id": 0}, {"_id": 1}]
    with client.start_session() as session:
        session.start_transaction()
        client.shop.cards.insert_one({"_id": "late"}, session=session)
        local.shop.command("revokeRolesFromUser", "with readWrite", roles=["readWrite"])
        assert code_of(next, cursor) == 13
        assert code_of(session.commit_transaction) == 13
    assert local.shop.cards.count_documents({}) == 5


def test_cursors_and_transactions_are_their_users_own(local, stranger):
    owner, other = stranger("writer").shop, stranger("owner").shop
    owner.notes.insert_many({"_id": n} for n in range(3))
    id = owner.command("find", "notes", batchSize=1)["cursor"]["id"]
    assert code_of(other.command, "getMore", id, collection="notes") == 13
    assert code_of(other.command, "killCursors", "notes", cursors=[id]) == 13
    assert len(owner.command("getMore", id, collection="notes")["cursor"]["nextBatch"]) == 2
    with owner.client.start_session() as session, session.start_transaction():
        owner.notes.insert_one({"_id": 3}, session=session)
        other.command("killSessions", [session.session_id])
    assert local.shop.notes.count_documents({}) == 4


def test_a_large_message_is_decoded_only_after_a_login(stranger):
    large = [{"text": "x" * 100_000}]
    with pytest.raises(OperationFailure, match="message of this size requires authentication"):
        stranger().shop.large.insert_many(large)
    assert stranger().admin.command("ping") == {"ok": 1}
    assert code_of(stranger("writer").shop.large.insert_many, large) is None
