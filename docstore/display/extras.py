"""Libraries that only an extra installs."""

import importlib
from typing import Any


def import_extra(module: str, extra: str, purpose: str) -> Any:
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        package = module.partition(".")[0]
        message = (
            f"{purpose} needs {package}, which comes with the extra docstore[{extra}]. "
            f'In docstore\'s folder, run: pip install ".[{extra}]"'
        )
        raise ModuleNotFoundError(message, name=package) from error
