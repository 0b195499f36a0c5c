"""Timing that both sides share. It imports neither framework."""

import json
import re
import statistics
import time
from collections.abc import Callable
from pathlib import Path

MIN_CALLS = 5
MIN_SECONDS = 2


def report(call: Callable[[], object], steps_per_call: int, parameters: int) -> None:
    """Prints the median time of a step, after one call to warm up."""
    call()
    times: list[float] = []
    while len(times) < MIN_CALLS or sum(times) < MIN_SECONDS:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    print_result(statistics.median(times) / steps_per_call, parameters)


def print_result(seconds: float, parameters: int) -> None:
    # getrusage's peak would include that of the parent process.
    (peak,) = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    print(json.dumps({"seconds": seconds, "mib": int(peak) / 1024, "parameters": parameters}))
