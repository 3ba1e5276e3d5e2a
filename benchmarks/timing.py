"""What the benchmarks share: timing a job beside its peer, and printing the table."""

import time
from collections.abc import Callable

import pandas as pd


def best_time(job: Callable[[], object], repeats: int = 3, budget: float = 10.0) -> float:
    """Seconds of the fastest run; repeats stop once `budget` seconds are spent."""
    times: list[float] = []
    while len(times) < repeats and sum(times) < budget:
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return min(times)


def show(rows: list[dict[str, object]] | pd.DataFrame, index: bool = False) -> None:
    """Print a Markdown table."""
    print(pd.DataFrame(rows).to_markdown(index=index, floatfmt=".3g"), end="\n\n", flush=True)
