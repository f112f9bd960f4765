"""A subset of JavaScript as a Python function, for `plans/python/` to read. Nothing ever runs the function.

It keeps the variables, conditions, loops and calls. Every operation becomes a call on `js`, whose meaning
comes from a `Meaning`: one for map, and one for reduce.

    if (this.n > 1) emit(this.k, 1)

    if js.truthy(js.operator(">", js.get(this, "n"), 1.0)):
        js.function("emit", [js.get(this, "k"), 1.0])

The function is built as `ast` nodes. The job's text reaches it only as constants, and never as source.
"""
