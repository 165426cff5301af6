"""Every test runs the kernels with bounds checks, compiled into a cache of their own."""

import os
from pathlib import Path

os.environ["NUMBA_BOUNDSCHECK"] = "1"
os.environ["NUMBA_CACHE_DIR"] = str(Path(__file__).parent / ".pytest_cache" / "kernels")

from hypothesis import settings

# The same examples on every run, and no deadline for the call that has to compile.
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
