import pytest


@pytest.fixture
def result_of(memory_db):
    """A mapReduce result with these keys and values."""

    def result_of(pairs, **options):
        memory_db.seed.replace_one({}, {}, upsert=True)
        return memory_db.seed.mapReduce(
            lambda this: (it for it in pairs), lambda _, values: values[0], **options
        )

    return result_of
