"""Gives the virtual card the values that shapes depend on: boxes, masks and indices.

Every operator still takes its CUDA path, and so allocates as it would. The cheap ones are then
repeated on the CPU. The network itself is never computed. Where its output is needed it is noise,
so counts are those of an untrained network.
"""

from __future__ import annotations

import contextlib
import ctypes
import functools
import re
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import torch
from host_values import (
    NETWORK_DATA,
    compute,
    content_of,
    is_computed,
    keep,
    reuse_host_memory,
    virtual_card,
)
from torch.utils._python_dispatch import TorchDispatchMode, _disable_current_modes

#: The operators of the network, which are too dear to repeat.
HEAVY = re.compile(r"convolution|^(add|b|baddb)?mm$|roi_align|_scaled_dot|batch_norm")
#: These change no value that a shape could depend on.
UNSEEN = re.compile(
    r"^(_foreach|_amp_|_fused|_record_function|record_stream|resize_$|set_$|_unsafe_view|nonzero$)"
)
#: These read the length of their result back from the card.
COUNTING = re.compile(r"^nms$|unique")
#: A detector's boxes come from a sigmoid, and its loss may check them. Noise would fail the check.
BOX_COORDINATES = 4


@functools.cache
def name_of(op: Any) -> str:
    return str(op.overloadpacket.__name__)


@functools.cache
def is_unseen(op: Any) -> bool:
    return bool(op.is_view or UNSEEN.search(name_of(op)))


def tensors_in(value: Any) -> list[Any]:
    if isinstance(value, (list, tuple)):
        return [tensor for item in value for tensor in tensors_in(item)]
    return [value] if isinstance(value, torch.Tensor) else []


def keep_all(op: Any, results: Any, values: Any) -> None:
    for result, value in zip(tensors_in(results), tensors_in(values)):
        if result.shape != value.shape:
            raise NotImplementedError(f"the virtual card does not support the operator {op}")
        keep(result, value)


def follows_a_sigmoid(name: str, inputs: list[Any], output: Any) -> bool:
    """Whether this is a sigmoid that gives boxes, or cheap work on what came from one."""
    if HEAVY.search(name) or "empty" in name or output.dim() >= 4:
        return False
    if name == "sigmoid":
        return bool(output.shape[-1:] == (BOX_COORDINATES,))
    return any(getattr(x.untyped_storage(), "follows_a_sigmoid", False) for x in inputs)


def is_of_the_network(name: str, inputs: list[Any], output: Any) -> bool:
    if HEAVY.search(name) or "empty" in name:
        return True
    if name == "_to_copy" and inputs and not is_computed(inputs[0]):
        return bool(output.dtype != torch.bool)
    return bool(output.is_floating_point()) and (
        output.dim() >= 4
        or any(x.requires_grad for x in inputs)
        or (bool(inputs) and content_of(inputs[0]) is NETWORK_DATA)
    )


class Shadow(TorchDispatchMode):  # type: ignore[misc]
    """Enter it for the forward pass only: under any mode, autograd adds gradients out of place.

    `answers` gathers all that the host learns from the card. A trial that differs from an earlier
    one only in its free memory may be given that one's as `known`, and then computes nothing.
    """

    def __init__(self, known: list[Any] | None = None, keeps_answers: bool = True) -> None:
        super().__init__()
        reuse_host_memory()
        self.known = known
        self.answers: list[Any] = []
        self.keeps_answers = keeps_answers
        self.has_counted = False
        self.count_is_given = False
        # Indexing and backward call nonzero from C++, where no mode sees it.
        self.kernels = torch.library.Library("aten", "IMPL")
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            self.kernels.impl("nonzero", self.nonzero, "CUDA")

    def answer(self, op: Any, find: Callable[[], Any]) -> Any:
        name, value = self.known[len(self.answers)] if self.known else (name_of(op), find())
        if name != name_of(op):
            raise AssertionError(f"the same trial ran {name} before, where it now runs {op}")
        if self.keeps_answers:
            self.answers.append((name, value))
        return value

    @contextlib.contextmanager
    def answering(self, count: int) -> Iterator[None]:
        virtual_card().oombench_answer_count(ctypes.c_int64(count))
        self.count_is_given = True
        try:
            yield
        finally:
            self.count_is_given = False
            virtual_card().oombench_answer_count(ctypes.c_int64(-1))

    def counted(self, op: Any, args: Any, kwargs: Any, on_card: Callable[[], Any]) -> Any:
        self.has_counted = True
        values = None if self.known else compute(op, args, kwargs)
        with self.answering(self.answer(op, lambda: len(tensors_in(values)[0]))):
            results = on_card()
        keep_all(op, results, values)
        return results

    def nonzero(self, mask: Any) -> Any:
        with _disable_current_modes():
            result = torch.empty(0, dtype=torch.long, device=mask.device)
            run = functools.partial(torch.nonzero, mask, out=result)
            if self.count_is_given:
                return run()
            return self.counted(torch.ops.aten.nonzero.default, [mask], {}, run)

    def note_upload(self, tensor: Any) -> None:
        """torch.tensor() has sent its values where no mode sees it."""
        values = torch.UntypedStorage(tensor.untyped_storage().nbytes())
        address, size = ctypes.c_void_p(values.data_ptr()), ctypes.c_size_t(values.nbytes())
        if tensor.is_cuda and virtual_card().oombench_last_upload(address, size):
            tensor.untyped_storage().content = values

    def __torch_dispatch__(self, op: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        name, kwargs = name_of(op), kwargs or {}
        if name == "lift_fresh":
            self.note_upload(args[0])
        if is_unseen(op):
            return op(*args, **kwargs)

        inputs = [x for x in tensors_in([*args, *kwargs.values()]) if x.is_cuda]
        if inputs and COUNTING.search(name):
            return self.counted(op, args, kwargs, lambda: op(*args, **kwargs))

        results = op(*args, **kwargs)
        outputs = tensors_in(results)
        if not (outputs and outputs[0].is_cuda):
            if not inputs:
                return results
            values = self.answer(op, lambda: compute(op, args, kwargs))
            keep_all(op, results, values)
            return results if outputs else values
        if self.known:
            return results
        is_followed = follows_a_sigmoid(name, inputs, outputs[0])
        if is_followed or not is_of_the_network(name, inputs, outputs[0]):
            keep_all(op, results, compute(op, args, kwargs))
            if is_followed:
                outputs[0].untyped_storage().follows_a_sigmoid = True
            return results
        is_made_blank = not inputs or name.endswith("_like") or name.startswith("new_")
        is_data = "empty" not in name and (is_made_blank or content_of(inputs[0]) is NETWORK_DATA)
        for output in outputs:
            is_kept_out = is_data and not HEAVY.search(name)
            output.untyped_storage().content = NETWORK_DATA if is_kept_out else None
        return results
