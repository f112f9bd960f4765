"""The versions of installed libraries."""

import re
import sys
from collections.abc import Iterable, Mapping
from functools import cache
from itertools import islice


def versions_of(modules: Iterable[str]) -> list[tuple[str, str]]:
    """The versions of the packages that hold these modules, and of all that those require."""
    from importlib import metadata  # It is slow to import.

    packages = {name.partition(".")[0] for name in modules} - {
        *sys.stdlib_module_names,
        "__main__",
        "docstore",
    }
    found = {
        f"{name}.__version__": str(vars(sys.modules[name]).get("__version__"))
        for name in packages & {*sys.modules}
    }
    pending = [
        it
        for name in packages
        for it in ([name] if [*metadata.distributions(name=name)] else _owners().get(name, ()))
    ]
    while pending:
        if (name := pending.pop()) not in found:
            for distribution in islice(metadata.distributions(name=name), 1):
                found[name] = distribution.version
                pending += [
                    re.split(r"[^\w.-]", it)[0] for it in distribution.requires or () if "extra ==" not in it
                ]
    return sorted(it for it in found.items() if it[1] != "None")


@cache
def _owners() -> Mapping[str, list[str]]:
    """The distributions that install each package. Finding them reads every distribution's records."""
    from importlib import metadata

    return metadata.packages_distributions()
