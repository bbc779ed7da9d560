"""Watches a user's script from inside, and ends it when it has taken enough steps.

A step ends when the first of its optimizers has stepped. If it makes none, each forward pass of a
whole model is a step. script_execution.cpp reads what this writes.
"""

from __future__ import annotations

import atexit
import contextlib
import functools
import json
import os
import signal
import sys
import traceback
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import script_trace
import torch
from script_trace import BACKWARD, BACKWARD_WEIGHTS, FORWARD, ConvolutionCall
from shadow import Shadow
from torch.optim.optimizer import (
    register_optimizer_step_post_hook,
    register_optimizer_step_pre_hook,
)
from torch.utils._python_dispatch import _disable_current_modes
from torch_attempt import is_oom, peaks

#: A script whose optimizer has not stepped after this many forward passes is only evaluating.
MOST_PASSES_BEFORE_A_STEP = 2000


def wrap(owner: Any, name: str, around: Callable[..., Any]) -> None:
    """From now on, `around` gets the function that was there, and then its arguments."""
    original = getattr(owner, name)

    @functools.wraps(original)
    def wrapped(*args: Any, **kwargs: Any) -> Any:
        return around(original, *args, **kwargs)

    setattr(owner, name, wrapped)


class Watcher:
    def __init__(self, settings: dict[str, Any]) -> None:
        self.settings = settings
        self.process = os.getpid()
        self.habits: set[str] = set()
        self.phases = [(0, "load")]
        self.optimizer_steps: list[int] = []
        self.forward_passes: list[int] = []
        self.has_optimizer = False
        self.first_optimizer: int | None = None
        self.depth = 0
        self.calls: list[ConvolutionCall] = []
        self.is_convolving = False
        self.refused_bytes = 0
        self.shadow = Shadow(keeps_answers=False) if "virtual_library" in settings else None
        self.kernels = torch.library.Library("aten", "IMPL")

    def is_on_card(self) -> bool:
        return os.getpid() == self.process and torch.cuda.is_initialized()

    def moment(self) -> int:
        if not self.is_on_card():
            return 0
        counts = torch._C._cuda_memoryStats(0)["allocation"]["all"]
        return int(counts["allocated"] + counts["freed"])

    def enter_phase(self, phase: str) -> None:
        moment = self.moment()
        if self.phases[-1][0] == moment:
            self.phases.pop()
        self.phases.append((moment, phase))

    def step_ends(self) -> list[int]:
        return self.optimizer_steps or self.forward_passes

    def end_step(self, ends: list[int], may_stop: bool) -> None:
        ends.append(self.moment())
        with Path(self.settings["folder"], "progress").open("a") as progress:
            progress.write(".")
        if may_stop and len(ends) >= self.settings["steps"]:
            del ends[self.settings["steps"] :]
            self.stop({})

    def start_card(self) -> None:
        if self.settings["is_traced"]:
            torch.cuda.memory._record_memory_history(context="alloc", stacks="python")
        if self.settings["memory_fraction"] < 1:
            torch.cuda.set_per_process_memory_fraction(self.settings["memory_fraction"])
        torch._C._cuda_attach_out_of_memory_observer(self.on_refusal)
        # The script must not start or stop a history of its own, nor reset the counts.
        torch.cuda.memory._record_memory_history = lambda *args, **kwargs: None
        torch._C._cuda_resetAccumulatedMemoryStats = lambda device: None
        torch._C._cuda_resetPeakMemoryStats = lambda device: None

    def before_module(self, module: Any, _inputs: Any) -> None:
        self.depth += 1
        if self.depth == 1 and self.is_on_card() and self.phases[-1][1] != "backward":
            validates = bool(self.optimizer_steps) and not module.training and is_model(module)
            validates = validates and not torch.is_grad_enabled()
            self.habits |= {"validates"} if validates else set()
            if is_model(module):
                self.enter_phase("validation" if validates else "forward")

    def after_module(self, module: Any, _inputs: Any, _output: Any) -> None:
        self.depth -= 1
        if self.depth == 0 and self.phases[-1][1] == "forward" and is_model(module):
            self.enter_phase("loss")
            if not self.optimizer_steps:
                gave_up = len(self.forward_passes) > MOST_PASSES_BEFORE_A_STEP
                self.end_step(self.forward_passes, may_stop=gave_up or not self.has_optimizer)

    def make_optimizer(self, initialize: Any, *args: Any, **kwargs: Any) -> None:
        self.has_optimizer = True
        initialize(*args, **kwargs)

    def before_update(self, *_arguments: Any) -> None:
        self.enter_phase("update")

    def after_update(self, optimizer: Any, *_arguments: Any) -> None:
        self.first_optimizer = self.first_optimizer or id(optimizer)
        if id(optimizer) == self.first_optimizer and self.is_on_card():
            self.end_step(self.optimizer_steps, may_stop=True)
        self.enter_phase("forward")

    def run_backward(self, run: Any, *args: Any, **kwargs: Any) -> Any:
        self.enter_phase("backward")
        try:
            with self.without_shadow():
                return run(*args, **kwargs)
        finally:
            self.enter_phase("update")

    def without_shadow(self) -> Any:
        return _disable_current_modes() if self.shadow else contextlib.nullcontext()

    @contextlib.contextmanager
    def convolving(self, x: Any) -> Iterator[dict[int, Any]]:
        """Here a refusal is no failure, since PyTorch goes on to an engine that needs less."""
        call = ConvolutionCall(self.moment() if x.is_cuda else 0, 0, {})
        self.is_convolving = True
        try:
            yield call.results
        except RuntimeError as error:
            if x.is_cuda and is_oom(error):
                self.run_out(self.refused_bytes)
            raise
        finally:
            self.is_convolving = False
        if call.results and self.settings["is_traced"]:
            call.end = self.moment()
            self.calls.append(call)

    def convolution(self, keys: Any, x: Any, w: Any, *more: Any) -> Any:
        with self.convolving(x) as results:
            y = torch.ops.aten.convolution.default.redispatch(keys & BELOW_OURS, x, w, *more)
            if goes_to_cudnn(x):
                results[y.data_ptr()] = script_trace.problem_of(
                    FORWARD, x, w, y, more[1:4], more[4]
                )
        return y

    def convolution_backward(self, keys: Any, g: Any, x: Any, w: Any, *more: Any) -> Any:
        with self.convolving(x) as results:
            run = torch.ops.aten.convolution_backward.default.redispatch
            gradients = run(keys & BELOW_OURS, g, x, w, *more)
            for direction, result in zip((BACKWARD, BACKWARD_WEIGHTS), gradients):
                if result is not None and goes_to_cudnn(x):
                    problem = script_trace.problem_of(direction, x, w, g, more[1:4], more[4])
                    results[result.data_ptr()] = problem
        return gradients

    def on_refusal(self, _device: int, size: int, _limit: int, _free: int) -> None:
        self.refused_bytes = size
        if not self.is_convolving:
            self.run_out(size)

    def on_error(self, report: Any, kind: Any, error: BaseException, stack: Any) -> None:
        if isinstance(error, RuntimeError) and self.is_on_card() and is_oom(error):
            self.run_out(0)
        report(kind, error, stack)

    def run_out(self, size: int) -> None:
        counts = torch.cuda.memory_stats()
        held = {
            f"{kind}_bytes": counts[f"{kind}_bytes.all.current"]
            for kind in ("requested", "allocated", "reserved")
        }
        frames = ((frame.f_code.co_filename, line) for frame, line in traceback.walk_stack(None))
        site = script_trace.site_of(frames)
        self.stop(
            {"failure": {"phase": self.phases[-1][1], "site": site, "request_bytes": size, **held}}
        )

    def write(self, name: str, more: dict[str, Any]) -> None:
        ends = (
            self.optimizer_steps if "failure" in more and self.has_optimizer else self.step_ends()
        )
        if self.optimizer_steps:
            self.habits.add("trains")
        if self.shadow and self.shadow.has_counted:
            self.habits.add("counts")
        names = ("PYTORCH_ALLOC_CONF", "PYTORCH_CUDA_ALLOC_CONF")
        if {os.environ.get(name) for name in names} - {None, "", self.settings["allocator"]}:
            self.habits.add("sets its allocator")
        versions = {
            "PyTorch": torch.__version__,
            "CUDA": torch.version.cuda,
            "cuDNN": torch._C._cudnn.getRuntimeVersion(),
        }
        versions["cuDNN"] = ".".join(map(str, versions["cuDNN"]))
        answer = {"steps_completed": len(ends), "versions": versions, "habits": list(self.habits)}
        if self.settings["is_traced"] and not more:
            history = torch.cuda.memory._snapshot()["device_traces"][0]
            answer["trace"] = script_trace.steps_of(history, ends, self.phases, self.calls)
        partial = Path(self.settings["folder"], f"{self.process}.partial")
        partial.write_text(json.dumps({**answer, **peaks(), **more}))
        partial.rename(partial.with_name(name))

    def stop(self, more: dict[str, Any]) -> None:
        """None of the script's own code runs after this, so it cannot save what it has."""
        try:
            self.write("enough.json", more)
        except Exception:
            traceback.print_exc()
        os.killpg(0, signal.SIGKILL)

    def at_exit(self) -> None:
        if self.is_on_card():
            self.write("ended.json", {})

    def compile(self, compile: Any, *args: Any, **kwargs: Any) -> Any:
        if not kwargs.get("disable"):
            self.habits.add("compiles")
        return compile(*args, **kwargs)


BELOW_OURS = torch._C._dispatch_keyset_full_after(torch._C.DispatchKey.BackendSelect)


def is_model(module: Any) -> bool:
    return any(weight.is_cuda for weight in module.parameters())


def goes_to_cudnn(x: Any) -> bool:
    return bool(x.is_cuda and x.dtype in script_trace.TYPES and torch.backends.cudnn.enabled)


def refuse_nccl(initialize: Any, backend: Any = None, *args: Any, **kwargs: Any) -> Any:
    if backend is None or "nccl" in str(backend).lower():
        print("the virtual card does not support NCCL", file=sys.stderr, flush=True)
        os._exit(1)
    return initialize(backend, *args, **kwargs)


def install(settings: dict[str, Any]) -> None:
    if torch.version.cuda is None:
        return
    watcher = Watcher(settings)
    torch.cuda._lazy_call(watcher.start_card)
    torch.nn.modules.module.register_module_forward_pre_hook(watcher.before_module)
    torch.nn.modules.module.register_module_forward_hook(watcher.after_module, always_call=True)
    register_optimizer_step_pre_hook(watcher.before_update)
    register_optimizer_step_post_hook(watcher.after_update)
    wrap(torch.optim.Optimizer, "__init__", watcher.make_optimizer)
    wrap(torch.autograd, "_engine_run_backward", watcher.run_backward)
    wrap(torch, "compile", watcher.compile)
    wrap(sys, "excepthook", watcher.on_error)
    for name in ("convolution", "convolution_backward"):
        watcher.kernels.impl(name, getattr(watcher, name), "BackendSelect", with_keyset=True)
    atexit.register(watcher.at_exit)
    if watcher.shadow:
        wrap(torch.distributed, "init_process_group", refuse_nccl)
        watcher.shadow.__enter__()
        # A DataLoader's workers use only the CPU, and are faster without it.
        os.register_at_fork(after_in_child=leave_modes)


def leave_modes() -> None:
    while torch._C._len_torch_dispatch_stack() > 0:
        torch._C._pop_torch_dispatch_stack(None)
