"""The values of the virtual card's tensors, which are kept and computed on the host.

A storage on the card has them in its attribute `content`, so they last as long as it does.
"""

from __future__ import annotations

import ctypes
import functools
from typing import Any

import torch

NOISE_DEVIATION = 0.1
#: The most values that are copied from one place in the stock of noise, which has twice as many.
NOISE_RUN = 2**19
#: For each size of element, a type that holds two of them.
PAIR_TYPES = {2: torch.int32, 4: torch.int64, 8: torch.complex128}
#: The content of what was made for the network or its loss, and is never worth computing.
NETWORK_DATA = "network data"


@functools.cache
def virtual_card() -> ctypes.CDLL:
    return ctypes.CDLL("libcuda.so.1")


def content_of(tensor: Any) -> Any:
    """A storage on the host, NETWORK_DATA, or None for what holds nothing yet."""
    return getattr(tensor.untyped_storage(), "content", None)


def is_computed(tensor: Any) -> bool:
    return isinstance(content_of(tensor), torch.UntypedStorage)


@functools.cache
def stock_of_noise() -> Any:
    return torch.empty(2 * NOISE_RUN).normal_(0, NOISE_DEVIATION)


def fill_with_noise(values: Any) -> None:
    """Copies from random places in the stock, which is many times faster than drawing afresh."""
    for run in values.split(NOISE_RUN):
        run.copy_(stock_of_noise().narrow(0, int(torch.randint(NOISE_RUN, ())), len(run)))


def on_host(value: Any) -> Any:
    """An argument as a CPU operator takes it. A tensor keeps its values, or gets its first ones."""
    if isinstance(value, (list, tuple)):
        return [on_host(item) for item in value]
    if isinstance(value, torch.device):
        return torch.device("cpu")
    if isinstance(value, torch.Generator):
        return None
    if not (isinstance(value, torch.Tensor) and value.is_cuda):
        return value
    storage = value.untyped_storage()
    if not is_computed(value) or storage.content.nbytes() < storage.nbytes():
        whole = torch.empty(storage.nbytes() // value.element_size(), dtype=value.dtype)
        fill_with_noise(whole) if value.is_floating_point() else whole.zero_()
        storage.content = whole.untyped_storage()
    view = torch.empty(0, dtype=value.dtype)
    return view.set_(storage.content, value.storage_offset(), value.shape, value.stride())


def keep(result: Any, value: Any) -> None:
    """Gives a result the values that the CPU found for it."""
    if not result.is_cuda:
        result.copy_(value)
        return
    storage = result.untyped_storage()
    if not is_computed(result):
        layouts = [
            (x.dtype, x.stride(), x.storage_offset(), x.untyped_storage().nbytes())
            for x in (result, value)
        ]
        if layouts[0] == layouts[1]:
            storage.content = value.untyped_storage()
            return
        storage.content = torch.UntypedStorage(storage.nbytes())
    target = on_host(result)
    if target.data_ptr() != value.data_ptr():
        target.copy_(value)


def reuse_host_memory() -> None:
    """Has glibc keep what is freed. Fresh pages for each result would double the time."""
    trim_threshold, mmap_max = -1, -4  # From malloc.h.
    libc = ctypes.CDLL(None)
    libc.mallopt(mmap_max, 0)
    libc.mallopt(trim_threshold, 2**31 - 1)


def spread_pairs(pairs: Any, rows: int, dtype: Any) -> Any:
    """Broadcasts pairs of coordinates to `rows` contiguous rows of `dtype`."""
    if pairs.shape[-2] == rows:
        return pairs.contiguous().to(dtype)
    packed = pairs.to(dtype, copy=True, memory_format=torch.contiguous_format)
    packed = packed.view(PAIR_TYPES[packed.element_size()]).expand(*pairs.shape[:-2], rows, 1)
    return packed.clone(memory_format=torch.contiguous_format).view(dtype)


def suppress(boxes: Any, scores: Any, overlap: float) -> Any:
    """The indices that NMS keeps."""
    order = scores.argsort(descending=True, stable=True)
    corners = boxes[order].float().T.contiguous()
    suppressed = torch.zeros(len(order), dtype=torch.int32)
    virtual_card().oombench_suppress(
        ctypes.c_void_p(corners.data_ptr()),
        ctypes.c_int64(len(order)),
        ctypes.c_float(overlap),
        ctypes.c_void_p(suppressed.data_ptr()),
    )
    return order[suppressed == 0]


def suppress_by_groups(boxes: Any, scores: Any, overlap: float) -> Any:
    """NMS, whose cost is quadratic. torchvision moves each class's boxes to a place of their own."""
    left, order = boxes[:, 0].sort()
    reach = boxes[order, 2].cummax(0).values
    groups = order.tensor_split((left[1:] > reach[:-1]).nonzero()[:, 0] + 1)
    kept = torch.cat([group[suppress(boxes[group], scores[group], overlap)] for group in groups])
    return kept[scores[kept].argsort(descending=True, stable=True)]


def compute(op: Any, args: Any, kwargs: dict[str, Any]) -> Any:
    """What an operator gives on the CPU."""
    args, kwargs = on_host(args), {key: on_host(value) for key, value in kwargs.items()}
    if op.overloadpacket.__name__ == "nms":
        return suppress_by_groups(*args)
    tensors = [x for x in args if isinstance(x, torch.Tensor)]
    if (
        len(tensors) == 2
        and torch.Tag.pointwise in op.tags
        and not op._schema.is_mutable
        and all(x.is_floating_point() and x.dim() > 1 and x.shape[-1] == 2 for x in tensors)
    ):
        # The CPU's loops are slow along so short a last axis, unless they can merge it with the next.
        rows = torch.broadcast_shapes(*(x.shape for x in tensors))[-2]
        dtype = torch.result_type(*tensors)
        args = [spread_pairs(x, rows, dtype) if isinstance(x, torch.Tensor) else x for x in args]
    return op(*args, **kwargs)
