"""Time a job beside its peers, each in a forked process that can be stopped."""

import multiprocessing
import os
import signal
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from timing import best_time

from suite.inputs import Data

# Does the untimed set-up, and returns what is timed.
Contender = Callable[[Data], Callable[[], Any]]

SET_UP_LIMIT = 60.0
# Runs are repeated, up to three, until they have taken this many seconds.
REPEAT_BUDGET = 0.6


@dataclass(frozen=True)
class Quality:
    """A score of a result. A peer's is equal if it is worse by at most `slack`, as a share if the score is a loss."""

    name: str
    score: Callable[[Data, Any], float]
    slack: float
    is_loss: bool = True

    def shortfall(self, ours: float, theirs: float) -> float:
        return theirs / ours - 1 if self.is_loss else ours - theirs

    def describe(self, ours: float, theirs: float) -> str:
        return f"{self.name} {ours / theirs - 1:+.2%}" if self.is_loss else f"{self.name} {ours:.2f} : {theirs:.2f}"


@dataclass(frozen=True)
class Job:
    """A call of ours and its peers. A peer is stopped once it has taken `patience` times as long."""

    name: str
    ours: Contender
    peers: dict[str, Contender] = field(default_factory=dict)
    quality: Quality | None = None
    patience: float = 4
    sizes: tuple[str, ...] = ("small", "medium", "large")


@dataclass
class Outcome:
    """If `stopped`, the seconds are a lower bound."""

    name: str
    seconds: float = np.nan
    score: float = np.nan
    stopped: bool = False
    error: str = ""

    def __str__(self) -> str:
        return self.error or f"{'> ' * self.stopped}{np.format_float_positional(self.seconds, 2, True, False, '-')} s"


def contest(job: Job, data: Data, limit: float, least_patience: float, dropped: set[str]) -> str:
    """One cell of the table. Peers that were stopped, but for the first, join `dropped` and are not run again."""
    ours = measure("ours", job.ours, data, limit, job.quality)
    rivals = []
    for name, peer in job.peers.items():
        if name not in dropped and not ours.stopped and not ours.error:
            rivals.append(measure(name, peer, data, max(least_patience, job.patience * ours.seconds), job.quality))
            if len(rivals) > 1 and (rivals[-1].stopped or rivals[-1].error):
                dropped.add(name)
    details = (f"{one.name} {one}" + f" ({one.score:.6g})" * bool(np.isfinite(one.score)) for one in [ours, *rivals])
    print(f"{job.name}, {data.label}: {'; '.join(details)}", file=sys.stderr, flush=True)
    if not (rivals := [rival for rival in rivals if not rival.error]):
        return str(ours).split(":")[0]
    rival = min(rivals, key=lambda rival: _standing(job.quality, ours, rival))
    ratio = rival.seconds / ours.seconds
    lines = [str(ours), f"**{'> ' * rival.stopped}{ratio:.{int(ratio < 9.95)}f}×** {rival.name}"]
    if job.quality and not rival.stopped:
        lines.append(job.quality.describe(ours.score, rival.score))
    return "<br>".join(lines)


def measure(name: str, contender: Contender, data: Data, limit: float, quality: Quality | None = None) -> Outcome:
    context = multiprocessing.get_context("fork")
    ours, theirs = context.Pipe()
    with tempfile.TemporaryDirectory() as folder:
        child = context.Process(target=_run, args=(theirs, contender, data, quality, folder))
        child.start()
        theirs.close()
        try:
            for wait in (SET_UP_LIMIT, limit, SET_UP_LIMIT):
                if not ours.poll(wait):
                    return Outcome(name, limit, stopped=True) if wait is limit else Outcome(name, error="failed: hung")
                if isinstance(message := ours.recv(), str):
                    return Outcome(name, error=message)
            return Outcome(name, *message)
        except EOFError:
            return Outcome(name, error="failed: crashed")
        finally:
            with suppress(ProcessLookupError):
                os.killpg(child.pid, signal.SIGKILL)
            child.join()


def _run(pipe: Any, contender: Contender, data: Data, quality: Quality | None, folder: str) -> None:
    """Reports three times: when set up, after the first run, and with the figures."""
    os.setsid()
    os.chdir(folder)
    tempfile.tempdir, results = folder, []

    def once() -> None:
        results.append(job())
        if len(results) == 1:
            pipe.send(None)

    try:
        job = contender(data)
        pipe.send(None)
        seconds = best_time(once, budget=REPEAT_BUDGET)
        pipe.send((seconds, quality.score(data, results[0]) if quality else np.nan))
    except Exception as error:
        kind = "refused" if isinstance(error, MemoryError) else "failed"
        pipe.send(f"{kind}: {type(error).__name__} {str(error)[-300:]}")


def _standing(quality: Quality | None, ours: Outcome, rival: Outcome) -> tuple[int, float]:
    """The fastest peer of equal quality comes first; failing that the best that finished, then those stopped."""
    if rival.stopped:
        return 2, 0
    shortfall = np.nan_to_num(quality.shortfall(ours.score, rival.score), nan=np.inf) if quality else 0
    return (1, shortfall) if quality and shortfall > quality.slack else (0, rival.seconds)
