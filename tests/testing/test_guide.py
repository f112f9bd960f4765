import doctest
import re
from pathlib import Path

import docstore

GUIDE = (Path(__file__).parents[2] / "docs/reference" / "testing.md").read_text(encoding="utf-8")


def blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```", GUIDE, re.DOTALL | re.MULTILINE)


def test_the_guides_tests_pass(docstore_db, docstore_uri):
    names = {}
    exec("\n".join(blocks("python")), names)
    names["test_orders"](docstore_db, docstore_uri)
    names["test_sign_up"]()
    names["test_sessions_expire"](docstore_db)
    names["test_tags"]()
    assert sum(name.startswith("test_") for name in names) == 4


def test_the_guides_counter_example_is_the_real_one():
    (text,) = blocks("pycon")
    example = doctest.DocTestParser().get_doctest(text, {"docstore": docstore}, "testing.md", None, 0)
    assert doctest.DocTestRunner(verbose=False).run(example) == (0, 1)
