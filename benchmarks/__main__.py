"""python -m benchmarks [NAME ...]"""

import os
import platform
import subprocess
import sys

NAMES = (
    "rows",
    "columns",
    "analyst",
    "javascript",
    "collection",
    "query",
    "load",
    "files",
    "nested",
    "tables",
    "load_again",
    "storage",
    "pipeline",
    "serving",
    "testing",
    "incremental",
    "scale",
)

print(f"Python {platform.python_version()}, {platform.machine()}, {os.cpu_count()} cores", flush=True)
for name in sys.argv[1:] or NAMES:
    # Each in its own process, so that one's heap and workers do not weigh on the next.
    subprocess.run([sys.executable, "-c", f"import benchmarks.{name} as it; it.main()"], check=True)
