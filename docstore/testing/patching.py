"""`patch`, as a context manager and as a decorator."""

import inspect
import sys
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import aclosing, contextmanager
from functools import wraps
from typing import Any, TypeVar, cast

from docstore.testing.clients import Stores, redirect

Decorated = TypeVar("Decorated", bound=Callable[..., Any])

_TESTS_AND_HOOKS = ("test", "setup", "teardown", "asyncsetup", "asyncteardown")
# pytest counts the named parameters of these to decide what to pass, so `*args` would mislead it.
_PYTEST_HOOKS = ("setup_method", "teardown_method", "setup_class", "teardown_class")
_STORES = "_docstore_stores"


class patch:
    """Inside, new PyMongo and Motor clients connect to stores in this process, one for each address.

    Each `with` block, each call of a decorated function and each test of a decorated class starts empty.
    """

    def __init__(self) -> None:
        self._restores: list[Callable[[], None]] = []

    def start(self) -> None:
        """As in `unittest.mock`, for a set-up whose tear-down calls `stop`."""
        self._restores.append(redirect({}))

    def stop(self) -> None:
        if self._restores:
            self._restores.pop()()

    def __enter__(self) -> None:
        self.start()

    def __exit__(self, *error: object) -> None:
        self.stop()

    def __call__(self, target: Decorated) -> Decorated:
        if isinstance(target, type):
            _patch_class(target)
            return target
        return cast(Decorated, _patched(target, lambda arguments: {}))


@contextmanager
def _redirected(stores: Stores) -> Iterator[None]:
    restore = redirect(stores)
    try:
        yield
    finally:
        restore()


def _patched(function: Callable[..., Any], stores_for: Callable[[tuple[Any, ...]], Stores]) -> Any:
    """Wrap a function, generator or coroutine so that the patch lasts until its body has run."""

    def plain(*args: Any, **kwargs: Any) -> Any:
        with _redirected(stores_for(args)):
            return function(*args, **kwargs)

    def generator(*args: Any, **kwargs: Any) -> Any:
        with _redirected(stores_for(args)):
            return (yield from function(*args, **kwargs))

    async def coroutine(*args: Any, **kwargs: Any) -> Any:
        with _redirected(stores_for(args)):
            return await function(*args, **kwargs)

    async def async_generator(*args: Any, **kwargs: Any) -> AsyncIterator[Any]:
        with _redirected(stores_for(args)):
            async with aclosing(function(*args, **kwargs)) as items:
                async for item in items:
                    yield item

    kinds: list[tuple[Callable[[Any], bool], Callable[..., Any]]] = [
        (inspect.isgeneratorfunction, generator),
        (inspect.iscoroutinefunction, coroutine),
        (inspect.isasyncgenfunction, async_generator),
    ]
    return wraps(function)(next((wrapper for is_kind, wrapper in kinds if is_kind(function)), plain))


def _patch_class(cls: type) -> None:
    """Patch each test, set-up and tear-down of the class. Those of one instance share their stores."""
    for name in dir(cls):
        if name != "run" and not name.lower().startswith(_TESTS_AND_HOOKS):  # unittest cleans up in `run`.
            continue
        member = inspect.getattr_static(cls, name)
        if inspect.isfunction(member):
            setattr(cls, name, _patched_method(name, member))
        elif isinstance(member, classmethod):
            setattr(cls, name, classmethod(_patched_method(name, member.__func__)))
        elif isinstance(member, staticmethod):
            setattr(cls, name, staticmethod(_patched(member.__func__, lambda _: dict(_stores_of(cls)))))
    if pytest := sys.modules.get("pytest"):
        # This covers the test's fixtures too. pytest runs a class's own in the order of their names.
        setattr(cls, "_0_docstore_patch", pytest.fixture(autouse=True)(_around_fixtures))  # noqa: B010


def _patched_method(name: str, function: Callable[..., Any]) -> Any:
    patched = _patched(function, lambda arguments: _stores_of(arguments[0]))
    if name not in _PYTEST_HOOKS:
        return patched

    @wraps(function)
    def hook(owner: object, method: object = None) -> Any:
        return patched(*(owner, method)[: len(inspect.signature(function).parameters)])

    return hook


def _around_fixtures(self: object) -> Iterator[None]:
    with _redirected(_stores_of(self)):
        yield


def _stores_of(owner: object) -> Stores:
    """The stores of a test or of its class. A test starts with those that the class's set-up opened."""
    if _STORES not in vars(owner):
        setattr(owner, _STORES, {} if isinstance(owner, type) else dict(_stores_of(type(owner))))
    return cast(Stores, vars(owner)[_STORES])
