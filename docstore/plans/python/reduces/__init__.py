"""Proves that a Python reduce function is a fold, such as a sum or a maximum, without calling it.

A fold can be run on a key's values a part at a time, or replaced by an aggregate on columns. Take this one:

    def reduce(key, values):
        total = 0
        for value in values:
            total += value["n"]
        return {"n": total}

1. `interpreter` steps through its bytecode with placeholders for the values. `FIRST` stands for the first
   value and `NEXT` for each later one, so one run covers lists of every length. `semantics` says what the
   operators do to placeholders, and `models` says what built-ins and methods do.
2. `loops` sums up each loop as a start and a step. Here `total` starts as `0 + FIRST["n"]`, and each later
   pass makes it `total + NEXT["n"]`. The outcome is a formula for what reduce returns, called a *term*.
   `terms` lists what one is made of.
3. `recognition` matches the term against the known folds, with help from `merges` for sums and unions, and
   from `selections` for minimums and maximums. Here it finds `ByField((("n", Sum(0)),))`.

Start reading at `proof.prove`. Code that fits no known fold is declined, and reduce is then simply called.
"""
