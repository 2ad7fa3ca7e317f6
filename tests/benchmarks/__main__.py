"""Runs one benchmark with a worker's memory settings, which a process reads only as it starts."""

import os
import sys

from study.memory import allocator_settings

name, *arguments = sys.argv[1:]
environment = os.environ | allocator_settings() | {"RAY_ADDRESS": "local"}
os.execve(sys.executable, [sys.executable, "-m", f"tests.benchmarks.{name}", *arguments], environment)
