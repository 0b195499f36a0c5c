"""Timing that both sides share. It imports neither framework."""

import json
import resource
import statistics
import time
from collections.abc import Callable

WARM_UP_CALLS = 2
MIN_CALLS = 3
MIN_SECONDS = 1.5


def report(call: Callable[[], object], steps_per_call: int = 1, **extra: object) -> None:
    """Prints the median seconds per step and the process's peak memory, as JSON."""
    for _ in range(WARM_UP_CALLS):
        call()
    times: list[float] = []
    while len(times) < MIN_CALLS or sum(times) < MIN_SECONDS:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(json.dumps({"seconds": statistics.median(times) / steps_per_call, "mib": peak, **extra}))
