"""`python -m benchmarks [NAME…]`: all of them take about half an hour."""

import pkgutil
import subprocess
import sys

import benchmarks

_SUPPORT = {"__main__", "bench", "simulation", "tasks"}

names = sorted({module.name for module in pkgutil.iter_modules(benchmarks.__path__)} - _SUPPORT)
if unknown := set(sys.argv[1:]) - set(names):
    sys.exit(f"There is no benchmark {min(unknown)}. Choose from {', '.join(names)}.")
# A process each, so that one's imports and memory are not another's.
statuses = [subprocess.run([sys.executable, "-m", f"benchmarks.{name}"]).returncode for name in sys.argv[1:] or names]
sys.exit(any(statuses))
