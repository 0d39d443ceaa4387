"""Runs and times child processes, each on one thread."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

ONE_THREAD = os.environ | dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")


def python(*arguments, interpreter=sys.executable, timeout=None):
    """Wall seconds and standard output."""
    command, start = [interpreter, *map(str, arguments)], time.perf_counter()
    done = subprocess.run(command, env=ONE_THREAD, capture_output=True, text=True, timeout=timeout)
    if done.returncode:
        sys.exit(f"{' '.join(command)} failed:\n{done.stderr[-2000:]}")
    return time.perf_counter() - start, done.stdout


def bench(*arguments):
    return python("-m", "targbench", *arguments)[0]


def fit(split, name, parameters=None, **options):
    script = Path(__file__).with_name("fit.py")
    return json.loads(python(script, split, name, json.dumps(parameters or {}), **options)[1])


def quickest(measure, times=3):
    return min(measure() for _ in range(times))
