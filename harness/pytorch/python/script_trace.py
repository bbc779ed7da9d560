"""Turns the history of PyTorch's allocator into the steps that script_trace.cpp reads.

A moment is the number of allocations and frees that have been made.
"""

from __future__ import annotations

import bisect
import dataclasses
import functools
import json
import os
import sysconfig
from collections.abc import Iterable
from typing import Any

import torch

#: As Direction and DType of operators.hpp number them.
FORWARD, BACKWARD, BACKWARD_WEIGHTS = range(3)
TYPES = {torch.float32: 0, torch.float16: 1, torch.bfloat16: 2}

HIDDEN_FOLDERS = (os.path.dirname(torch.__file__) + os.sep, os.path.dirname(__file__) + os.sep, "<")
STANDARD_LIBRARY = sysconfig.get_paths()["stdlib"]


@dataclasses.dataclass
class ConvolutionCall:
    """`results` has the address of each tensor that cuDNN computed, and the problem that gave it."""

    start: int
    end: int
    results: dict[int, dict[str, Any]]


@functools.cache
def is_users(file: str) -> bool:
    return not file.startswith(STANDARD_LIBRARY) and "-packages" + os.sep not in file


def site_of(frames: Iterable[tuple[str, int]]) -> str:
    """The user's own line, and that of the library which it called. `frames` go from the inside."""
    lines: list[str] = []
    for file, line in frames:
        if not file.startswith(HIDDEN_FOLDERS) and (not lines or is_users(file)):
            lines.insert(0, f"{os.path.basename(file)}:{line}")
            if is_users(file):
                break
    return " > ".join(lines) or "autograd"


def steps_of(
    history: list[Any],
    step_ends: list[int],
    phases: list[tuple[int, str]],
    calls: list[ConvolutionCall],
) -> dict[str, Any]:
    """Each convolution takes the place of its workspace, which depends on the memory that is free."""
    events = [event for event in history if event["action"] in ("alloc", "free_requested")]
    workspaces: set[int] = set()
    convolution_at: dict[int, dict[str, Any]] = {}
    for call in calls:
        made = {}
        for moment in range(call.start, call.end):
            event = events[moment]
            if event["action"] == "alloc":
                made[event["addr"]] = moment
            elif made.get(event["addr"]) == moment - 1:
                workspaces |= {moment - 1, moment}
        convolution_at.update({made[at]: one for at, one in call.results.items() if at in made})

    sites: dict[str, int] = {}
    convolutions: dict[str, int] = {}
    live: dict[int, int] = {}
    count = 0
    steps: list[list[Any]] = []
    for start, end in zip([0, *step_ends], step_ends):
        steps.append([])
        for moment in range(start, end):
            event = events[moment]
            if moment in workspaces:
                continue
            if event["action"] != "alloc":
                steps[-1].append(["free", live.pop(event["addr"])])
                continue
            site = site_of((frame["filename"], frame["line"]) for frame in event["frames"])
            phase = phases[bisect.bisect_right(phases, (moment, "~")) - 1][1]
            steps[-1].append(["allocate", event["size"], sites.setdefault(site, len(sites)), phase])
            if moment in convolution_at:
                problem = json.dumps(convolution_at[moment])
                steps[-1].append(
                    ["convolve", count, convolutions.setdefault(problem, len(convolutions))]
                )
            live[event["addr"]] = count
            count += 1
    problems = [json.loads(problem) for problem in convolutions]
    return {
        "steps": steps,
        "sites": list(sites),
        "convolutions": problems,
        "channels_last": 2 * sum(one["channels_last"] for one in problems) > len(problems),
        "benchmark": bool(torch.backends.cudnn.benchmark),
    }


def problem_of(
    direction: int, x: Any, w: Any, y: Any, window: Any, transposed: bool
) -> dict[str, Any]:
    """To cuDNN, a transposed convolution is the gradient of a plain one."""
    if transposed:
        x, y = y, x
        direction = {FORWARD: BACKWARD, BACKWARD: FORWARD}.get(direction, direction)
    axes = x.dim() - 2
    return {
        "direction": direction,
        "type": TYPES[x.dtype],
        "shapes": [list(tensor.shape) for tensor in (x, w, y)],
        "window": [[*(list(part) * axes)[:axes], 1, 1][:3] for part in window],
        "transposed": transposed,
        "channels_last": axes > 1 and any(t.stride(1) < t.stride(-1) for t in (x, w, y)),
    }
