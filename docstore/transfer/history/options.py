"""The options of `load` that say how to treat records which equal loaded ones, and the advice to use them."""

from dataclasses import dataclass

RESUME_ADVICE = "If it is the same log, pass resume='last_run' to go on after the last record that was loaded"
ORIGIN_ADVICE = "If it is another server's, pass origin= with that server's name"
AGAIN_ADVICE = "To load all of it, pass again=True"


@dataclass(frozen=True)
class RepeatOptions:
    again: bool = False
    origin: str | None = None
    resume: str | None = None

    def __post_init__(self) -> None:
        if self.origin is not None and not (
            isinstance(self.origin, str) and self.origin.isprintable() and self.origin
        ):
            raise ValueError(f"origin must be a name, such as 'web1', not {self.origin!r}")
        if self.resume not in (None, "last_run"):
            raise ValueError(f"a load takes resume only as 'last_run', not {self.resume!r}")
        if self.again and self.resume:
            raise ValueError("again=True loads every record, so it cannot go with resume='last_run'")


def records(count: int) -> str:
    return f"{count:,} record{'s' * (count != 1)}"
