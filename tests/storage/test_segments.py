import pytest
from bson import decode_all, encode

from docstore.storage import SEGMENT_ROWS, Namespace, Store
from docstore.storage.rows import collection

C, D = Namespace("test", "c"), Namespace("test", "d")


@pytest.fixture(params=["memory", "file"])
def store(request, tmp_path):
    store = Store(tmp_path / "s.db" if request.param == "file" else None)
    yield store
    store.close()


def insert(store, count, namespace=C):
    with store.write() as transaction:
        table = transaction.table(namespace) or transaction.create(namespace)
        rows = range(table.next_row(), table.next_row() + count)
        table.insert([b"%d" % row for row in rows], [encode({"row": row}) for row in rows])
    return rows


def segments(store):
    with store.snapshot(C) as view:
        return view.segments()


def test_versions_tell_growth_from_rewriting(store):
    rows = insert(store, SEGMENT_ROWS + 2)
    full, last = segments(store)
    assert (full.documents, last.documents) == (SEGMENT_ROWS, 2)
    insert(store, 1)
    same, grown = segments(store)
    assert same == full and grown.rewritten <= last.version < grown.version and grown.stamp != last.stamp
    with store.write() as transaction:
        transaction.table(C).replace(rows[0], encode({}))
        transaction.table(C).delete([rows[-1]], [b"%d" % rows[-1]])
    updated, shrunk = segments(store)
    assert updated.rewritten > full.version and shrunk.rewritten > grown.version and shrunk.documents == 2


def test_numbers_are_never_reused(store):
    first = insert(store, 2)
    (before,) = segments(store)
    with store.write() as transaction:
        transaction.table(C).clear()
    assert segments(store) == []
    second = insert(store, 2)
    assert second.start == first.stop and segments(store)[0].rewritten > before.version
    with store.write() as transaction:
        transaction.drop(transaction.table(C))
    assert insert(store, 1).start > second.stop


def test_a_stamp_names_one_content_even_after_a_rollback(store):
    with pytest.raises(ZeroDivisionError), store.write():
        insert(store, 1)
        undone = store.snapshot(C)
        raise ZeroDivisionError
    insert(store, 1)
    assert undone.segments()[0].stamp != segments(store)[0].stamp


def test_reading_ranges_after_later_writes(store, monkeypatch):
    monkeypatch.setattr(collection, "CHUNK_BYTES", 60)
    insert(store, 3, D)
    rows = insert(store, 10)
    with store.snapshot(C) as view:
        insert(store, 5)
        assert read(view.chunks(4, range(rows[2], 2**62))) == [[*rows[2:5]], [*rows[5:8]], [*rows[8:]]]
        assert view.numbers(range(2**62)) == list(rows)
        assert read(view.narrowed(rows[::3]).chunks(2, rows[1:])) == [[rows[3], rows[6]], [rows[9]]]


def read(chunks):
    return [[document["row"] for document in decode_all(chunk.data)] for chunk in chunks]


def derive(transaction, data=b"data"):
    table = transaction.table(C)
    table.derived.put("a", table.segments()[0], data)


def derived(store):
    with store.read() as transaction:
        table = transaction.table(C)
        return table.derived.get("a", table.segments()[0].number)


def test_derived_data_stays_through_growth_and_goes_with_a_rewrite(store):
    rows = insert(store, 2)
    (segment,) = segments(store)
    assert store.try_write(derive)
    insert(store, 1)
    assert derived(store) == (segment.version, b"data")
    with store.write() as transaction:
        transaction.table(C).replace(rows[0], encode({}))
    assert derived(store) is None


def test_a_write_that_is_only_tried_neither_waits_nor_fails(tmp_path):
    store, other = Store(tmp_path / "s.db"), Store(tmp_path / "s.db")
    insert(store, 1)
    with other.write():
        assert not store.try_write(derive)
    with store.write() as transaction:
        assert not store.try_write(derive)
        transaction.connection.pragma("max_page_count", 30)
    assert not store.try_write(lambda transaction: derive(transaction, bytes(10**6)))
    assert len(insert(store, 1)) == 1 and derived(store) is None
