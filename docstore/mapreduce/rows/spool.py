"""Values that wait on disk. The file has no name, so it goes with the process, however that ends."""

import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pickle import PicklingError
from typing import IO, Any, Generic, TypeVar

from docstore.errors import Code, MapReduceError, failure
from docstore.mapreduce.spec import Spec
from docstore.plans.python.reachable import Reachable

Item = TypeVar("Item")
Place = tuple[int, int]  # The start and length of a pickle in the file.


@dataclass(frozen=True)
class Spooled(Generic[Item]):
    """Items that are read back one at a time, as often as needed."""

    read: Callable[[Place], Item]
    places: list[Place]
    in_memory: list[Item]

    def __iter__(self) -> Iterator[Item]:
        yield from map(self.read, self.places)
        yield from self.in_memory


class Spool(ExitStack):
    def __init__(self, spec: Spec | None = None) -> None:
        """With a `spec`, each NaN constant of its map is read back as the same object, as reduce expects."""
        super().__init__()
        self._spec = spec
        self._file: IO[bytes] | None = None

    def write(self, items: Iterable[Item]) -> Spooled[Item]:
        """Consume the items now. The last stays in memory, so a small job needs no file."""
        places: list[Place] = []
        last: list[Item] = []
        for item in items:
            places += map(self._append, last)
            last = [item]
        return Spooled(self._read, places, last)

    def _append(self, item: object) -> Place:
        try:
            if self._file is None:
                from docstore.mapreduce.languages.python.pickling import ValueCodec

                nans = Reachable([self._spec.map], self._spec.scope).nans() if self._spec else []
                self._codec = ValueCodec(nans, is_local=True)
                self._file = self.enter_context(tempfile.TemporaryFile(prefix="docstore-"))  # noqa: SIM115
            return self._file.seek(0, 2), self._file.write(self._codec.dumps(item))
        except OSError as error:
            raise no_room(error) from error
        except (TypeError, PicklingError) as error:
            message = f"a value cannot be pickled, to wait on disk: {error}"
            raise failure(Code.BadValue, message, MapReduceError) from None

    def _read(self, place: Place) -> Any:
        assert self._file is not None
        self._file.seek(place[0])
        return self._codec.loads(self._file.read(place[1]))


def no_room(error: OSError) -> Exception:
    message = f"cannot keep partial results in {tempfile.gettempdir()} (set TMPDIR to move them): {error}"
    return failure(Code.OutOfDiskSpace, message, MapReduceError)
