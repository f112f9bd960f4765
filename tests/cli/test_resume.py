"""`--origin` and `--resume`, and the messages that lead to them."""

from tests.transfer.test_overlaps import hits

LOAD = ("import", "--store", "s.db", "hits")
JOB = "def map(this):\n    emit('all', {})\n\n\ndef reduce(key, values):\n    return sum(values)\n"


def test_import_names_its_flags_and_takes_them(run, write):
    run(*LOAD, write("a.log", hits(range(9))))
    edited = write("a.log", hits(range(4), range(5, 11)))
    refused = run(*LOAD, edited)
    assert refused.code == 1
    assert all(flag in refused.err for flag in ("--resume 'last_run'", "--origin with", "--again"))
    assert "Inserted 2 documents" in run(*LOAD, edited, "--resume", "last_run").err
    for origin, count in ("web1", 0), ("web2", 10):
        assert f"Inserted {count} documents" in run(*LOAD, edited, "--origin", origin).err


def test_map_reduce_names_its_flag_and_takes_it(run, write):
    def count(weight, *flags):
        job = write("job.py", JOB.format(weight))
        out = ("--out", '{"reduce": "totals"}', "--incremental")
        return run("map-reduce", job, "hits", "--store", "s.db", *out, *flags)

    run(*LOAD, write("a.log", hits(range(3))[:-1]))
    assert "Warning: the last line of a log" in count(1).err
    run(*LOAD, write("a.log", hits(range(4))))
    assert "--resume 'last_run'" in count(10).err
    assert count(10, "--resume", "last_run").code == 0
    assert run("export", "--store", "s.db", "totals", "-").rows == {"all": 22}
