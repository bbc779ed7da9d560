"""oombench's workloads in torchvision, with untrained weights and synthetic inputs."""

from __future__ import annotations

import contextlib
import csv
import functools
import json
import pickle
import random
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch
import torchvision
from torchvision.models.detection import MaskRCNN, RetinaNet
from torchvision.models.detection.backbone_utils import resnet_fpn_backbone
from torchvision.ops import FrozenBatchNorm2d
from torchvision.ops.feature_pyramid_network import LastLevelP6P7

COCO_SIZES = Path(__file__).resolve().with_name("coco_sizes.csv")
#: As in workloads/core/inputs/coco.cpp: each range's last count, and the weight of each count in it.
COCO_INSTANCES = {
    1: 12500, 2: 18500, 3: 11500, 4: 8500, 5: 6600, 7: 4900, 10: 3300,
    14: 2250, 19: 1500, 25: 650, 33: 240, 45: 62, 60: 13, 93: 2,
}  # fmt: skip
LAYOUTS = {"nchw": torch.contiguous_format, "channels_last": torch.channels_last}


def draw(weights: dict[Any, int], count: int = 1) -> list[Any]:
    return random.choices(list(weights), list(weights.values()), k=count)


class Classifier:
    shapes_depend_on_data = False

    def __init__(self, network: str, parameters: dict[str, Any]) -> None:
        self.parameters = parameters
        self.model = getattr(torchvision.models, network)(num_classes=parameters["classes"])

    def load(self, batch: int, device: str) -> tuple[Any, Any]:
        side, layout = self.parameters["size"], LAYOUTS[self.parameters["layout"]]
        images = torch.empty(batch, 3, side, side, device=device, memory_format=layout).normal_()
        if not self.model.training:
            return images, None
        return images, torch.randint(self.parameters["classes"], (batch,), device=device)

    def loss(self, images: Any, labels: Any) -> Any:
        return torch.nn.functional.cross_entropy(self.model(images), labels)


def frozen_backbone(network: str, **pyramid: Any) -> Any:
    # torchvision's detectors freeze these parts only when they are given weights to download.
    backbone = resnet_fpn_backbone(
        backbone_name=network,
        weights=None,
        norm_layer=FrozenBatchNorm2d,
        trainable_layers=3,
        **pyramid,
    )
    # Untrained frozen norms let activations grow until the proposals degenerate, and the heads
    # would then have next to nothing to do.
    for name, buffer in backbone.named_buffers():
        if name.endswith("bn3.weight"):
            buffer.fill_(0.1)
    return backbone


class Detector:
    shapes_depend_on_data = True

    def __init__(self, kind: Any, backbone: Any, parameters: dict[str, Any], **more: Any) -> None:
        self.parameters = parameters
        self.model = kind(
            backbone,
            num_classes=parameters["classes"],
            min_size=parameters["min_side"],
            max_size=parameters["max_side"] or 10**9,
            **more,
        )
        with COCO_SIZES.open(newline="") as file:
            rows = csv.DictReader(file)
            self.sizes = {(int(r["height"]), int(r["width"])): int(r["images"]) for r in rows}
        if parameters["height"]:
            self.sizes = {(parameters["height"], parameters["width"]): 1}
        self.instances = {
            count: next(weight for last, weight in COCO_INSTANCES.items() if count <= last)
            for count in range(1, max(COCO_INSTANCES) + 1)
        }

    def load(self, batch: int, device: str) -> tuple[Any, Any]:
        pool = self.sizes
        if self.parameters.get("grouping") != "none":
            [(height, width)] = draw(pool)
            pool = {
                (h, w): images for (h, w), images in pool.items() if (h > w) == (height > width)
            }
        sizes = draw(pool, batch)
        images = [torch.rand(3, *size, device=device) for size in sizes]
        if not self.model.training:
            return images, None
        return images, [self.target(height, width, device) for height, width in sizes]

    def target(self, height: int, width: int, device: str) -> dict[str, Any]:
        count = self.parameters["instances"] or draw(self.instances)[0]
        frame = torch.tensor([width, height])
        extent = frame * (0.05 + 0.75 * torch.rand(count, 1) ** 2)
        corner = (frame - extent) * torch.rand(count, 2)
        return {
            "boxes": torch.cat([corner, corner + extent], dim=1).to(device),
            "labels": torch.randint(1, self.parameters["classes"], (count,), device=device),
        }

    def loss(self, images: Any, targets: Any) -> Any:
        return sum(self.model(images, targets).values())


class MaskDetector(Detector):
    def __init__(self, network: str, parameters: dict[str, Any]) -> None:
        # No untrained score reaches the usual threshold.
        super().__init__(MaskRCNN, frozen_backbone(network), parameters, box_score_thresh=0.0)
        self.all_detections = self.model.roi_heads.postprocess_detections
        self.model.roi_heads.postprocess_detections = self.some_detections

    def some_detections(self, *arguments: Any) -> list[list[Any]]:
        """Keeps 1 to 100 detections of each image, as oombench assumes."""
        columns = self.all_detections(*arguments)
        counts = [random.randint(1, 100) for _ in columns[0]]
        return [[found[:count] for found, count in zip(column, counts)] for column in columns]

    def target(self, height: int, width: int, device: str) -> dict[str, Any]:
        target = super().target(height, width, device)
        masks = torch.ones(len(target["labels"]), height, width, dtype=torch.uint8, device=device)
        return {**target, "masks": masks}


class DenseDetector(Detector):
    def __init__(self, network: str, parameters: dict[str, Any]) -> None:
        pyramid = {"returned_layers": [2, 3, 4], "extra_blocks": LastLevelP6P7(256, 256)}
        super().__init__(RetinaNet, frozen_backbone(network, **pyramid), parameters)


FAMILIES: dict[str, Any] = {
    "classifier": Classifier,
    "mask_rcnn": MaskDetector,
    "retinanet": DenseDetector,
}


@functools.lru_cache(maxsize=1)
def built(family: str, network: str, parameters: str) -> Any:
    torch.manual_seed(0)
    settings = json.loads(parameters)
    workload = FAMILIES[family](network, settings)
    workload.model.to(memory_format=LAYOUTS[settings["layout"]]).train(settings["mode"] == "train")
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
    is_virtual = "virtual_card" in request
    values: Any = contextlib.nullcontext()
    if is_shadowed := is_virtual and workload.shapes_depend_on_data:
        from shadow import Shadow

        values = Shadow(known_answers(request))
    training = parameters["mode"] == "train"
    model = workload.model.to(device)

    # A rate of 0 allocates as any other does, and keeps random data from wrecking the weights.
    weights = [weight for weight in model.parameters() if weight.requires_grad]
    optimizer = (
        torch.optim.Adam(weights, lr=0.0)
        if parameters["optimizer"] == "adam"
        else torch.optim.SGD(weights, lr=0.0, momentum=0.9)
    )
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
