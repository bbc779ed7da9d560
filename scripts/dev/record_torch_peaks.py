#!/usr/bin/env python3
"""Prints the peak bytes of torchvision's networks in PyTorch, as tests/data/torch_peaks.json.

Needs PyTorch and torchvision, and no GPU.
"""

from __future__ import annotations

import argparse
import json
import random
import sys
import weakref
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch
import torchvision
from torch._subclasses.fake_tensor import FakeTensorMode
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only

sys.path.append(str(Path(__file__).resolve().parents[2] / "harness/pytorch/python"))
from twins import FAMILIES

METHOD = (
    "Two steps on the CPU, SGD with momentum, gradients set to None. A storage counts from the "
    "operator that returns it until it is destroyed, so workspace and temporaries inside an "
    "operator are left out. Under such counting PyTorch adds some gradients out of place, which "
    "can raise a peak by a few tenths of a percent. Classifiers run on fake tensors; RetinaNet on "
    "real ones, with zeros for the results of convolutions. amp is the CPU's autocast to float16, "
    "with pow, sum and interpolate in float32 as on CUDA. Dropout keeps CUDA's one-byte mask."
)
#: Each workload's family, and torchvision's name for it or for its backbone.
NETWORKS = {
    "resnet18": ("classifier", "resnet18"),
    "resnet50": ("classifier", "resnet50"),
    "resnet101": ("classifier", "resnet101"),
    "resnet152": ("classifier", "resnet152"),
    "vgg16": ("classifier", "vgg16"),
    "mobilenet-v2": ("classifier", "mobilenet_v2"),
    "retinanet": ("retinanet", "resnet50"),
}
IMAGENET = {"size": 224, "classes": 1000, "layout": "nchw"}
PINNED_COCO = {
    "min_side": 800,
    "max_side": 1333,
    "height": 480,
    "width": 640,
    "instances": 7,
    "classes": 91,
}
#: For each family: its parameters, and the modes and batches to record.
CASES: dict[str, tuple[dict[str, Any], list[tuple[str, int]]]] = {
    "classifier": (IMAGENET, [("train", 4), ("train", 64), ("infer", 64)]),
    "retinanet": (PINNED_COCO, [("train", 1), ("train", 3), ("infer", 2)]),
}
CONVOLUTIONS = (torch.ops.aten.convolution.default, torch.ops.aten.convolution_backward.default)
FLOAT32_ONLY_ON_CUDA = ("pow", "__pow__", "sum", "interpolate")

# The bases have types only where PyTorch is installed.
DispatchMode: Any = TorchDispatchMode
FunctionMode: Any = TorchFunctionMode


class LiveBytes(DispatchMode):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self.sizes: dict[int, int] = {}
        self.peak = 0

    def __torch_dispatch__(self, operator: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = operator(*args, **(kwargs or {}))
        for leaf in tree_leaves(result):
            if isinstance(leaf, torch.Tensor):
                self.count(leaf.untyped_storage())
        return result

    def count(self, storage: Any) -> None:
        if id(storage) not in self.sizes:
            self.sizes[id(storage)] = storage.nbytes()
            weakref.finalize(storage, self.sizes.pop, id(storage))
            self.peak = max(self.peak, sum(self.sizes.values()))


class ZerosForConvolutions(DispatchMode):  # type: ignore[misc]
    """For a network whose sizes depend on its targets, which fake tensors cannot follow."""

    def __torch_dispatch__(self, operator: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
        if operator not in CONVOLUTIONS:
            return operator(*args, **(kwargs or {}))
        shapes = operator(*tree_map_only(torch.Tensor, lambda x: x.to("meta"), args))
        return tree_map_only(torch.Tensor, lambda x: torch.zeros_like(x, device="cpu"), shapes)


class AsOnCuda(FunctionMode):  # type: ignore[misc]
    def __torch_function__(self, function: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        if function is torch.nn.functional.dropout and kwargs["training"]:
            return torch.native_dropout(args[0], kwargs["p"], True)[0]
        if function.__name__ in FLOAT32_ONLY_ON_CUDA and args[0].dtype == torch.float16:
            args = (args[0].float(), *args[1:])
        return function(*args, **kwargs)


def peak_bytes(workload: Any, training: bool, precision: str, batch: int) -> int:
    random.seed(0)
    torch.manual_seed(0)
    model = workload.model.train(training)
    weights = [weight for weight in model.parameters() if weight.requires_grad]
    optimizer = torch.optim.SGD(weights, lr=0.0, momentum=0.9)
    with LiveBytes() as live:
        for tensor in [*model.parameters(), *model.buffers()]:
            live.count(tensor.untyped_storage())
        for _ in range(2 if training else 1):
            inputs, targets = workload.load(batch, "cpu")
            optimizer.zero_grad()
            autocast = torch.autocast("cpu", torch.float16, enabled=precision == "amp")
            with torch.set_grad_enabled(training), autocast, AsOnCuda():
                result = workload.loss(inputs, targets) if training else model(inputs)
            if training:
                result.backward()
                optimizer.step()
            del inputs, targets, result
    optimizer.zero_grad()
    return int(live.peak)


def rows_of(name: str) -> Iterator[dict[str, Any]]:
    family, network = NETWORKS[name]
    parameters, cases = CASES[family]
    with FakeTensorMode() if family == "classifier" else ZerosForConvolutions():
        workload = FAMILIES[family](network, parameters)
        for precision in ("fp32", "amp"):
            for mode, batch in cases:
                yield {
                    "workload": name,
                    "mode": mode,
                    "precision": precision,
                    "batch": batch,
                    "peak_bytes": peak_bytes(workload, mode == "train", precision, batch),
                }


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    head = {
        "torch": str(torch.__version__),
        "torchvision": str(torchvision.__version__),
        "method": METHOD,
        "parameters": {name: CASES[NETWORKS[name][0]][0] for name in NETWORKS},
    }
    lines = [f"{json.dumps(key)}: {json.dumps(value)}" for key, value in head.items()]
    rows = ",\n".join(json.dumps(row) for name in NETWORKS for row in rows_of(name))
    print("{\n" + ",\n".join([*lines, f'"rows": [\n{rows}\n]']) + "\n}")


if __name__ == "__main__":
    main()
