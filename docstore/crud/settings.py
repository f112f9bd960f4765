"""A collection's options and indexes, as its record in the catalog holds them."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache

from docstore.crud.index import ID_INDEX, Index
from docstore.query import compile_filter
from docstore.storage import Table
from docstore.values import codec
from docstore.values.codec import Document


@dataclass(frozen=True)
class Settings:
    options: Document = field(default_factory=dict)
    indexes: tuple[Index, ...] = ()  # Without the one on _id, which is the rows' own key.

    @property
    def all_indexes(self) -> tuple[Index, ...]:
        return (ID_INDEX, *self.indexes)

    @cached_property
    def validator(self) -> Callable[[Document], bool] | None:
        """The test that written documents must pass, if one is enforced."""
        options = self.options
        is_enforced = options.get("validationLevel") != "off" and options.get("validationAction") != "warn"
        return compile_filter(options["validator"]) if is_enforced and options.get("validator") else None

    def with_index(self, changed: Index) -> "Settings":
        indexes = {index.number: index for index in (*self.indexes, changed)}
        return replace(self, indexes=tuple(indexes.values()))

    def save(self, table: Table) -> None:
        indexes = [
            {"number": index.number, "spec": index.spec, "multikey": sorted(index.multikey)}
            for index in self.indexes
        ]
        table.configure(codec.encode({"options": self.options, "indexes": indexes}))


def settings_of(table: Table) -> Settings:
    """The result is shared: build a new one to change it."""
    return _parse(table.settings)


@lru_cache(maxsize=256)
def _parse(body: bytes) -> Settings:
    record = codec.decode(body)
    indexes = (
        Index(index["number"], index["spec"], frozenset(index["multikey"]))
        for index in record.get("indexes", ())
    )
    return Settings(record.get("options", {}), tuple(indexes))
