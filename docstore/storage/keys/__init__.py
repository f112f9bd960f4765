"""The keys that lead to a collection's rows: each row's own, which is its `_id`, and those of indexes."""

from docstore.storage.keys.collection import OWN_KEYS, Keys
from docstore.storage.keys.ranges import EVERY_KEY, Entry, KeyRange

__all__ = ["EVERY_KEY", "OWN_KEYS", "Entry", "KeyRange", "Keys"]
