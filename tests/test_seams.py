import re
from pathlib import Path

import pytest

# A private name as the target of `setattr` or `patch.object`, or in a dotted path, or as their owner.
PRIVATE_PATCH = re.compile(r"""(setattr|patch|patch\.object)\(\s*([\w.]+,\s*"_|"?[\w.]*\._)(?!_)""")


@pytest.mark.parametrize("target", ['reader, "_SIZE"', '"docstore.reader._SIZE"', 'reader._Kind, "read"'])
def test_a_patch_of_a_private_name_is_noticed(target):
    assert PRIVATE_PATCH.search(f"monkeypatch.setattr({target}, 1)")


def test_no_test_patches_a_private_name():
    files = Path(__file__).parent.rglob("*.py")
    assert [str(file) for file in files if PRIVATE_PATCH.search(file.read_text("utf-8"))] == []
