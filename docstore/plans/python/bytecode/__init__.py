"""Reading a function's bytecode. Only `versions` and `outline` know how releases of Python differ."""
