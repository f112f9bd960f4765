import json
import threading
from importlib.metadata import version
from pathlib import Path

import pymongo
import pytest

import docstore
from docstore.cli import main

STORE = ("--store", "store.db")


@pytest.mark.parametrize("command", [[], *([name] for name in main.commands)], ids=str)
def test_help_shows_examples(run, command):
    assert f"docstore {''.join(command)}" in run(*command, "--help").out.split("Examples:")[1]


def test_every_option_is_documented():
    pages = [
        Path(__file__).parents[2] / "docs/reference" / name for name in ("command-line.md", "serving.md")
    ]
    docs = "".join(page.read_text("utf-8") for page in pages)
    flags = {
        it.opts[0] for command in main.commands.values() for it in command.params if it.opts[0][0] == "-"
    }
    assert [flag for flag in flags if f"`{flag}" not in docs] == []


def test_version(run):
    assert run("--version") == (0, f"docstore {version('docstore')}\n", "")


def test_import_then_export(run, write):
    table = write("a.csv", "code;size\n7;1,5\n8;2,25\n")
    assert (
        run("import", *STORE, "sizes", table, "--type", "code=str").err
        == "Inserted 2 documents into test.sizes\n"
    )
    assert "pass --again" in run("import", *STORE, "sizes", table).err
    assert run("export", *STORE, "sizes", "b.csv", "--fields", "size", "--no-header").code == 0
    assert Path("b.csv").read_text() == "1.5\n2.25\n"
    assert json.loads(run("export", *STORE, "sizes", "-", "--query", '{"code": "8"}').out)["size"] == 2.25


def test_a_bad_record_is_named_with_the_flag_that_skips_it(run, write):
    command = ["import", *STORE, "a", write("a.jsonl", '{"a": 1}\n{"a": \n{"a": 3}\n')]
    failed = run(*command)
    assert failed.code == 1 and "line 2" in failed.err and "--on-error 'skip'" in failed.err
    assert "Inserted 2 documents into test.a, and skipped 1 record" in run(*command, "--on-error", "skip").err


@pytest.mark.parametrize(
    "command", [["export", *STORE, "a", "a.csv"], ["jobs", *STORE], ["import", *STORE, "a", "absent.log"]]
)
def test_a_mistyped_name_creates_nothing(run, command):
    done = run(*command)
    assert done.code == 1 and done.err.startswith("Error: ")
    assert list(Path().iterdir()) == []


def test_export_refuses_a_missing_collection_and_the_store_as_its_target(run, actions):
    run("import", *STORE, "actions", actions)
    assert "no collection 'action'. It has actions" in run("export", *STORE, "action", "a.csv").err
    assert run("export", *STORE, "actions", "store.db", "--format", "bson").code == 2
    assert not Path("a.csv").exists()


def test_a_closed_pipe_is_quiet(start):
    with docstore.connect("store.db") as db:
        db.a.insert_many({"text": "x" * 1000} for _ in range(1000))
    process = start("export", *STORE, "a", "-")
    process.stdout.readline()
    process.stdout.close()
    assert (process.wait(), process.stderr.read()) == (141, "")


def test_jobs(run):
    release = threading.Event()
    with docstore.connect("store.db", "shop") as db:
        db.a.insert_one({})
        job = db.a.start_map_reduce(lambda this: release.wait(10), lambda key, values: 0)
        assert job.id in run("jobs", *STORE).out.splitlines()[1]
        assert run("jobs", *STORE, "priority", job.id).code == 2
        assert run("jobs", *STORE, "priority", job.id, 0).code == 0
        assert run("jobs", "cancel", job.id, *STORE).code == 0
        release.set()
    status = json.loads(run("jobs", *STORE, "status", job.id).out)
    assert (status["state"], status["priority"]) == ("cancelled", 0)
    assert "already ended" in run("jobs", *STORE, "cancel", job.id).err
    assert "already ended" in run("jobs", *STORE, "priority", job.id, 1).err
    assert run("jobs", *STORE, "remove", job.id).code == 0
    assert "no job" in run("jobs", *STORE, "status", job.id).err


def test_serve(start):
    process = start("serve", *STORE, "--port", 0)
    with pymongo.MongoClient(process.stdout.readline().split()[-1]) as client:
        client.test.a.insert_one({"_id": 1})
    process.terminate()
    assert process.wait() == 0
    with docstore.connect("store.db") as db:
        assert db.a.find_one() == {"_id": 1}


@pytest.mark.parametrize("flags", [[], ["--expose-without-authentication"]])
def test_serve_exposes_only_when_told_to(run, monkeypatch, flags):
    calls = []
    monkeypatch.setattr("docstore.server.serve", lambda path, **options: calls.append(options))
    run("serve", *flags)
    assert calls == [{"host": "127.0.0.1", "port": 27017, "expose": bool(flags)}]
