"""Short spellings of the stages that many of the questions share."""

from typing import Any

COUNT = {"$sum": 1}
Stage = dict[str, Any]


def group(key: Any, **accumulators: Any) -> Stage:
    return {"$group": {"_id": key, **accumulators}}


def top(field: str, count: int = 10, skip: int = 0) -> list[Stage]:
    """The key settles ties, so that both engines choose the same groups."""
    return [{"$sort": {field: -1, "_id": 1}}, *([{"$skip": skip}] if skip else []), {"$limit": count}]


def size_of(field: str) -> Stage:
    return {"$set": {field: {"$size": f"${field}"}}}


def window(partition: Any, order: dict[str, int], **outputs: Any) -> Stage:
    return {"$setWindowFields": {"partitionBy": partition, "sortBy": order, "output": outputs}}
