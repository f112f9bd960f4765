"""Kept totals: `out={"reduce": name}` with `incremental=True`, which adds each inserted document once.

The target may be the only copy of a history, so a run that could double, skip or wipe it is refused.

| file | holds |
| --- | --- |
| `counting.py` | one run: which documents it counts, and what it warns of |
| `marks.py` | the target's record of how far it has read in each source |
| `refusals.py` | the changes that make that record doubtful, and the `resume` that settles each |
| `job_digest.py` | what tells one job from another |
"""
