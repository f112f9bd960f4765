"""Reads a job's JavaScript, to find out whether it can run on workers, be combined, or run on columns.

A subset of JavaScript is translated into Python, which `plans/python/` then reads as it would a Python job.
Whatever is outside the subset runs in V8.

| module | does |
| --- | --- |
| `code`, `calls` | resolve each name in the syntax trees to its variable, and each call to a built-in |
| `purity/` | proves that the functions keep no state and have no effects |
| `analysis` | is the way in: it tells whether a job is pure and whether its reduce is a fold |
| `translation/` | rewrites a subset of JavaScript as a Python function |
| `lowering` | turns a map or a `$where` into a plan |
| `maps`, `reduces` | say what each JavaScript operation means in a map, and in a reduce |
| `dates` | finds the calls that need only a date's day, hour or minute |
| `operations` | has the functions that a plan calls when it runs |
| `folds` | works out which values a proven fold is safe for |
"""

from docstore.plans.javascript.analysis import Analysis, analyse

__all__ = ["Analysis", "analyse"]
