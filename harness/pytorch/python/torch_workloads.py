"""The training loop in which the twins of oombench's workloads run."""

from __future__ import annotations

import contextlib
import functools
import json
import os
import pickle
import random
import tempfile
import time
from collections.abc import Iterator
from typing import Any

import torch
from twins import FAMILIES, checkpoint_blocks

OPTIMIZERS: dict[str, Any] = {
    "sgd": functools.partial(torch.optim.SGD, momentum=0.9),
    "adam": torch.optim.Adam,
    "adamw": torch.optim.AdamW,
}


@functools.lru_cache(maxsize=1)
def built(family: str, network: str, parameters: str) -> Any:
    torch.manual_seed(0)
    settings = json.loads(parameters)
    workload = FAMILIES[family](network, settings)
    workload.model.to(memory_format=workload.layout).train(settings["mode"] == "train")
    if settings.get("checkpoint") == "true":
        checkpoint_blocks(workload.model)
    return workload


def workload_for(request: dict[str, Any]) -> Any:
    """The latest one is kept, so that trials that are forked from here need not build it again."""
    return built(request["family"], request["network"], json.dumps(request["parameters"]))


#: The latest whole trial on the virtual card, and its answers. Forked trials share the file.
LATEST_TRIAL = tempfile.TemporaryFile(buffering=0)


def all_but_the_card(request: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in request.items() if key != "virtual_card"}


def known_answers(request: dict[str, Any]) -> list[Any] | None:
    LATEST_TRIAL.seek(0)
    trial, answers = pickle.loads(LATEST_TRIAL.read() or pickle.dumps((None, None)))
    return answers if trial == all_but_the_card(request) else None


def remember_answers(request: dict[str, Any], answers: list[Any]) -> None:
    LATEST_TRIAL.seek(0)
    pickle.dump((all_but_the_card(request), answers), LATEST_TRIAL)


def run_steps(request: dict[str, Any], device: str) -> Iterator[float]:
    """Yields the seconds that each step took, not counting the making of its inputs."""
    parameters, precision = request["parameters"], request["precision"]
    workload = workload_for(request)
    built.cache_clear()
    random.seed(request.get("seed", 0))
    torch.manual_seed(request.get("seed", 0))
    torch.backends.cudnn.benchmark = parameters.get("conv_search") == "benchmark"
    if parameters.get("cublas_workspace"):
        os.environ["CUBLAS_WORKSPACE_CONFIG"] = f":{parameters['cublas_workspace'] // 1024}:1"
    is_virtual = "virtual_card" in request
    values: Any = contextlib.nullcontext()
    if is_shadowed := is_virtual and workload.shapes_depend_on_data:
        from shadow import Shadow

        values = Shadow(known_answers(request))
    training = parameters["mode"] == "train"
    model = workload.model.to(device)

    # A rate of 0 allocates as any other does, and keeps random data from wrecking the weights.
    weights = [weight for weight in model.parameters() if weight.requires_grad]
    optimizer = OPTIMIZERS[parameters["optimizer"]](weights, lr=0.0)
    # From the usual scale the first updates overflow and are skipped, optimizer state and all.
    amp = torch.amp if hasattr(torch.amp, "GradScaler") else torch.cuda.amp  # Moved in 2.3.
    scaler = amp.GradScaler(init_scale=1.0, enabled=precision == "amp")
    half = torch.bfloat16 if precision == "amp-bf16" else torch.float16

    def now() -> float:
        if device == "cuda":
            torch.cuda.synchronize()
        return time.perf_counter()

    for _ in range(request["steps"]):
        with values:
            inputs, targets = workload.load(request["batch"], device)
        start = now()
        optimizer.zero_grad(set_to_none=parameters["zero_grad"] == "none")
        with torch.set_grad_enabled(training), torch.autocast(device, half, precision != "fp32"):
            with values:
                result = workload.loss(inputs, targets) if training else model(inputs)
        if training:
            scaler.scale(result).backward()
            scaler.step(optimizer)
            scaler.update()
            if not (optimizer.state and (is_virtual or result.isfinite())):
                raise ArithmeticError("the step overflowed, so its use of memory proves nothing")
        del inputs, targets, result
        yield now() - start
    if is_shadowed:
        remember_answers(request, values.answers)
