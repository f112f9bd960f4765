"""Reading a function's bytecode. Only `versions` knows how one release of Python differs from another."""
