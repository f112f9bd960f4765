"""A collection's options and indexes, as its record in the catalog holds them."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache

from docstore.crud.index import ID_INDEX, Index
from docstore.errors import Code, failure
from docstore.query import Filter, Scope
from docstore.storage import Table
from docstore.values import codec
from docstore.values.codec import Document
from docstore.values.collation import SIMPLE, Collation, has_icu, icu_version

_COLLATED_IDS = 1  # In a collection with a collation, this index number is taken by the one on `_id`.


@dataclass(frozen=True)
class Settings:
    options: Document = field(default_factory=dict)
    defined: tuple[Index, ...] = ()  # Without the one on _id, which is the rows' own key.
    icu_version: str | None = None  # The version of ICU that made the entries of its collated indexes.

    @cached_property
    def kind(self) -> str:
        """The `type` that `listCollections` shows."""
        return "view" if "viewOn" in self.options else "timeseries" if self.time_field else "collection"

    @cached_property
    def time_field(self) -> str | None:
        return str(self.options["timeseries"]["timeField"]) if "timeseries" in self.options else None

    @cached_property
    def is_capped(self) -> bool:
        return "capped" in self.options

    @cached_property
    def collation(self) -> Collation:
        return Collation(self.options.get("collation"))

    @cached_property
    def id_index(self) -> Index:
        """The index on `_id`.

        That is normally the rows' own keys. They are never collated, so a collection with a collation needs a
        real index to keep each `_id` unique.
        """
        if self.collation.is_simple:
            return ID_INDEX
        spec = {**ID_INDEX.spec, "collation": self.collation.spec}
        return Index(_COLLATED_IDS, spec)

    @cached_property
    def indexes(self) -> tuple[Index, ...]:
        """The indexes that store entries, unlike a text or geo index, which is only declared."""
        stored = tuple(index for index in self.defined if not index.is_declared_only)
        return (self.id_index, *stored) if self.kind == "collection" and self.id_index.number else stored

    @cached_property
    def searchable_indexes(self) -> tuple[Index, ...]:
        """The indexes that a query may choose, with the rows' own keys."""
        visible = (index for index in self.defined if not index.spec.get("hidden"))
        return (ID_INDEX, *(index for index in visible if index.finds_rows))

    @property
    def listed_indexes(self) -> tuple[Index, ...]:
        return (self.id_index, *self.defined) if self.kind == "collection" else self.defined

    @cached_property
    def stale_indexes(self) -> list[Index]:
        """The indexes whose collated entries were made by another version of ICU than this process has."""
        collated = [index for index in self.indexes if not index.collation.is_simple]
        return collated if collated and self.icu_version != icu_version() else []

    @cached_property
    def reads_documents(self) -> bool:
        """Whether a write must decode its documents, to index or check them."""
        return bool(self.indexes or self.checking_indexes or self.validator or self.time_field)

    @cached_property
    def checking_indexes(self) -> tuple[Index, ...]:
        """The text and geo indexes, which store nothing but refuse some documents."""
        return tuple(index for index in self.defined if index.checks)

    @cached_property
    def lifetimes(self) -> list[tuple[str, int, Document, Collation]]:
        """For each rule of expiry: the path of a date, the seconds after it, a filter and its collation."""
        rules = [(index.paths[0], index.spec) for index in self.defined if not index.is_dormant]
        lifetimes = []
        for path, rule in [*rules, (self.time_field or "", self.options)]:
            filter = rule.get("partialFilterExpression", {})
            collation = Collation(rule.get("collation")) if filter else SIMPLE
            # Without ICU a collated filter cannot be tested, so its documents stay.
            if "expireAfterSeconds" in rule and (collation.is_simple or has_icu()):
                lifetimes.append((path, rule["expireAfterSeconds"], filter, collation))
        return lifetimes

    @cached_property
    def validator(self) -> Callable[[Document], bool] | None:
        """The test that written documents must pass, if one is enforced."""
        options = self.options
        is_enforced = options.get("validationLevel") != "off" and options.get("validationAction") != "warn"
        if not (is_enforced and options.get("validator")):
            return None
        return Filter(options["validator"], Scope().comparing_by(self.collation)).matches

    def with_index(self, changed: Index) -> "Settings":
        indexes = {index.number: index for index in (*self.defined, changed)}
        return replace(self, defined=tuple(indexes.values()))

    def save(self, table: Table) -> None:
        indexes = [
            {"number": index.number, "spec": index.spec, "multikey": sorted(index.multikey)}
            | ({"dormant": True} if index.is_dormant else {})
            for index in self.defined
        ]
        version = {"icu": self.icu_version} if self.icu_version else {}
        table.configure(codec.encode({"options": self.options, "indexes": indexes, **version}))


def settings_of(table: Table | None) -> Settings:
    """The settings of a collection. The result is shared: build a new one to change it."""
    return _parse(table.settings) if table else _NO_SETTINGS


def refuse_view(table: Table | None) -> None:
    if table and _parse(table.settings).kind == "view":
        message = f"Namespace {table.namespace} is a view, not a collection"
        raise failure(Code.CommandNotSupportedOnView, message)


_NO_SETTINGS = Settings()


@lru_cache(maxsize=256)
def _parse(body: bytes) -> Settings:
    record = codec.decode(body)
    indexes = (
        Index(index["number"], index["spec"], frozenset(index["multikey"]), index.get("dormant", False))
        for index in record.get("indexes", ())
    )
    return Settings(record.get("options", {}), tuple(indexes), record.get("icu"))
