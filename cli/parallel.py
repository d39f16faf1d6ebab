"""Spreading the review of a large preview over the machine's cores."""

from __future__ import annotations

import multiprocessing
import os
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from typing import Any, TypeVar

T = TypeVar("T")
R = TypeVar("R")

#: Fewer items are done sooner than a process is forked.
MANY = 1000
_MAX_WORKERS = 4
_inherited: Callable[[int], Any]


def mapped(work: Callable[[T], R], items: Sequence[T]) -> list[R]:
    """The items reach the workers by fork, which only Linux does safely. Pickling them would cost more."""
    workers = min(len(os.sched_getaffinity(0)), _MAX_WORKERS) if sys.platform == "linux" else 1
    if len(items) < MANY or workers == 1:
        return [work(item) for item in items]
    fork = multiprocessing.get_context("fork")
    with ProcessPoolExecutor(workers, fork, _inherit, (lambda index: work(items[index]),)) as pool:
        return list(pool.map(_work_on, range(len(items)), chunksize=MANY // 8))


def _inherit(work: Callable[[int], Any]) -> None:
    global _inherited
    _inherited = work


def _work_on(index: int) -> Any:
    return _inherited(index)
