"""JavaScript as a front end to plans and folds. V8 stays the meaning: whatever is not known here runs there.

| module | does |
| --- | --- |
| `code`, `calls` | resolve each name in the syntax trees to its variable, and each call to a built-in |
| `purity/` | proves that the functions keep no state and have no effects |
| `analysis` | gives both proofs for a job, and remembers them |
| `translation/` | rewrites a subset of JavaScript as a Python function |
| `lowering` | makes a map or a `$where` into a plan, by translation or else as one call of V8 |
| `maps`, `reduces` | have `plans/python/` read that function, and tell it what each operation means |
| `dates` | finds the calls that need only a date's day or hour |
| `operations`, `folds` | hold what they make: a plan's calls, and the checks that go with a fold |
"""

from docstore.plans.javascript.analysis import Analysis, analyse

__all__ = ["Analysis", "analyse"]
