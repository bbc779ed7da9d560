#!/usr/bin/env python3
"""Tries oombench's safe batch, and three rules of thumb, on seeds that none of them saw.

Prints a Markdown table with a row for each workload and simulated card. A rule's entry gives its
batch, the runs that failed, and how much of the best batch it leaves unused. The best batch is the
largest that fails on at most 1% of the seeds, going upward from the lowest rule that does.
"""

import argparse
import json
import os
import shlex
import subprocess
import sys
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

#: Every workload whose input varies, as it follows `-w`.
WORKLOADS = [
    "mask-rcnn",
    "mask-rcnn -p max_side=0",
    "yolov3",
    "yolov3-tiny",
    "pointpillars",
    "fast-mask-rcnn",
    "retinanet",
    "faster-rcnn",
    "yolov8",
    "second",
    "centerpoint",
    "minkunet",
]
CARDS = ["rtx-3080-10gb", "rtx-2080-ti", "rtx-3060-12gb", "t4", "rtx-3090"]
RULES = ["Safe batch", "3-step probe", "Probe less 5%", "60% rule"]

#: Clear of the search seeds, which count from 0, and the confirming seeds, from 1,000,000.
FIRST_SEED = 5_000_000
QUICK_PRESET_STEPS = 10_000
ROOT = Path(__file__).resolve().parents[2]


class AuditError(Exception):
    """oombench gave no answer about memory."""


@dataclass(frozen=True)
class Cell:
    program: Path
    workload: str
    card: str
    steps: int
    jobs: int

    def ask(self, command: str, *options: object) -> Any:
        """Returns the result document of one of oombench's commands."""
        words = [str(self.program), command, "--json", "-d", f"sim:{self.card}", "-w"]
        words += [*shlex.split(self.workload), *map(str, options)]
        result = subprocess.run(words, capture_output=True, text=True, check=False)
        if result.returncode not in (0, 1) or not result.stdout:
            raise AuditError(f"{shlex.join(words)} exited {result.returncode}\n{result.stderr}")
        return json.loads(result.stdout)

    def sweep(self, *options: object) -> tuple[Any, int]:
        """Returns the settled cell and the card's usable bytes."""
        document = self.ask("run", "--jobs", self.jobs, *options, "--no-remedies")
        [cell] = document["cells"]
        if cell["outcome"] != "ok":
            raise AuditError(f"the sweep ended as {cell['outcome']}")
        return cell, document["card"]["usable_bytes"]

    def choices(self) -> list[int]:
        """Returns the batch that each of RULES chooses."""
        lengths = [] if self.steps == QUICK_PRESET_STEPS else ["--steps", self.steps]
        whole, usable_bytes = self.sweep(*lengths)
        capped, _ = self.sweep("--capacity", usable_bytes * 60 // 100, "--steps", 1, "--seeds", 1)
        [safe] = (entry["batch"] for entry in whole["safe"] if entry["steps"] == self.steps)
        return [safe, whole["max_batch"], whole["max_batch"] * 95 // 100, capped["max_batch"]]

    def fails(self, batch: int, seed: int) -> bool:
        options = ["--batch", batch, "--steps", self.steps, "--seed", seed, "--no-remedies"]
        document = self.ask("trial", *options)
        if document["outcome"] not in ("ok", "oom"):
            raise AuditError(f"batch {batch} on seed {seed} ended as {document['outcome']}")
        return bool(document["outcome"] == "oom")


class Trials:
    """Counts failures on the audit's seeds, and runs no batch twice on one seed."""

    def __init__(self, fails: Callable[[int, int], bool], seeds: int, jobs: int) -> None:
        self.seeds = seeds
        self._fails = fails
        self._jobs = jobs
        self._known: dict[int, list[bool]] = {}

    def failures(self, batch: int, enough: int | None = None) -> int:
        """Tries every seed, or stops once `enough` have failed. Batch 0 runs nothing."""
        known = self._known.setdefault(batch, [])
        with ThreadPoolExecutor(self._jobs) as pool:
            while batch > 0 and len(known) < self.seeds and (enough is None or sum(known) < enough):
                turn = range(len(known), self.seeds)[: self._jobs]
                known += pool.map(lambda index: self._fails(batch, FIRST_SEED + index), turn)
        return sum(known)

    def meets_aim(self, batch: int) -> bool:
        too_many = self.seeds // 100 + 1
        return self.failures(batch, too_many) < too_many

    def best_batch(self, choices: list[int]) -> int:
        """Goes upward from the lowest choice that meets the aim, or downward if none does."""
        for batch in sorted(choices):
            if self.meets_aim(batch):
                while self.meets_aim(batch + 1):
                    batch += 1
                return batch
        return next(batch for batch in reversed(range(min(choices))) if self.meets_aim(batch))


def describe(batch: int, best: int, trials: Trials) -> str:
    if batch == 0:
        use = ", 100% unused" if best else ""
        return f"0: no run{use}"
    use = f"{1 - batch / best:.0%} unused" if batch <= best else f"{batch - best} over"
    return f"{batch}: {trials.failures(batch)}/{trials.seeds} fail, {use}"


def audit(cell: Cell, seeds: int) -> list[str]:
    """Returns the best batch, and an entry for each of RULES."""
    choices = cell.choices()
    trials = Trials(cell.fails, seeds, cell.jobs)
    best = trials.best_batch(choices)
    return [str(best), *(describe(batch, best, trials) for batch in choices)]


def print_row(entries: Iterable[str]) -> None:
    print("| " + " | ".join(entries) + " |", flush=True)


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("it must be at least 1")
    return int(text)


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--workload", action="append", help=f"repeats (default: {WORKLOADS})")
    add("--card", action="append", help=f"a simulated card; repeats (default: {CARDS})")
    add("--steps", type=positive, default=QUICK_PRESET_STEPS, help="default: %(default)s")
    add("--seeds", type=positive, default=100, help="default: %(default)s")
    add("--jobs", type=positive, default=len(os.sched_getaffinity(0)), help="default: all cores")
    add("--program", type=Path, default=ROOT / "build/bin/oombench", help="default: the build's")
    options = parser.parse_args(arguments)
    if not (options.program.is_file() and os.access(options.program, os.X_OK)):
        parser.error(f"{options.program} is not a program; scripts/build.sh builds it")

    print(f"Simulated: {options.steps:,} steps on {options.seeds:,} seeds from {FIRST_SEED:,}.\n")
    headings = ["Workload", "Simulated card", "Best batch", *RULES]
    print_row(headings)
    print_row("---" for _ in headings)
    status = 0
    for workload in options.workload or WORKLOADS:
        for card in options.card or CARDS:
            cell = Cell(options.program.resolve(), workload, card, options.steps, options.jobs)
            try:
                entries = audit(cell, options.seeds)
            except AuditError as error:
                print(f"audit.py: {workload} on {card}: {error}", file=sys.stderr, flush=True)
                entries = ["not settled"] + [""] * len(RULES)
                status = 3
            print_row([f"`{workload}`", f"`sim:{card}`", *entries])
    return status


if __name__ == "__main__":
    sys.exit(main())
