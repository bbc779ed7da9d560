"""oombench's networks in the libraries that they come from, with untrained weights.

A twin has a `model`. Its `load` makes a synthetic batch, and its `loss` runs the model on that.
"""

from __future__ import annotations

import csv
import functools
import os
import random
import tempfile
import types
from pathlib import Path
from typing import Any
from unittest import mock

import torch
import torchvision
from torch.utils.checkpoint import checkpoint
from torchvision.models.detection import FasterRCNN, MaskRCNN, RetinaNet
from torchvision.models.detection.backbone_utils import resnet_fpn_backbone
from torchvision.ops import FrozenBatchNorm2d
from torchvision.ops.feature_pyramid_network import LastLevelP6P7

COCO_SIZES = Path(__file__).resolve().with_name("coco_sizes.csv")
MOSAIC_SHARES = COCO_SIZES.with_name("mosaic_shares.csv")
#: As in workloads/core/inputs/coco.cpp: each range's last count, and the weight of each count in it.
COCO_INSTANCES = {
    1: 12500, 2: 18500, 3: 11500, 4: 8500, 5: 6600, 7: 4900, 10: 3300,
    14: 2250, 19: 1500, 25: 650, 33: 240, 45: 62, 60: 13, 93: 2,
}  # fmt: skip
#: The classes of the modules that oombench's networks mark as blocks.
BLOCKS = {
    "BasicBlock", "Bottleneck", "InvertedResidual", "CNBlock", "EncoderBlock", "C2f",
    "UnetBasicBlock",
}  # fmt: skip


def draw(weights: dict[Any, int], count: int = 1) -> list[Any]:
    return random.choices(list(weights), list(weights.values()), k=count)


def round_up(number: int, multiple: int) -> int:
    return (number + multiple - 1) // multiple * multiple


def draw_instances() -> int:
    counts = range(1, max(COCO_INSTANCES) + 1)
    weights = [next(w for last, w in COCO_INSTANCES.items() if count <= last) for count in counts]
    return random.choices(counts, weights)[0]


def checkpoint_blocks(module: Any) -> None:
    if type(module).__name__ in BLOCKS:
        module.forward = functools.partial(checkpoint, module.forward, use_reentrant=False)
        return
    if isinstance(module, torchvision.models.VGG):
        module.features = by_stages(module.features)
    for child in module.children():
        checkpoint_blocks(child)


def by_stages(layers: Any) -> Any:
    """VGG has no blocks, so the layers up to each pooling are checkpointed together."""
    ends = [i + 1 for i, layer in enumerate(layers) if isinstance(layer, torch.nn.MaxPool2d)]
    stages = [layers[start:end] for start, end in zip([0, *ends], ends)]
    for stage in stages:
        stage.forward = functools.partial(checkpoint, stage.forward, use_reentrant=False)
    return torch.nn.Sequential(*stages)


class Twin:
    shapes_depend_on_data = False
    channels_last = torch.channels_last

    def __init__(self, model: Any, parameters: dict[str, Any], multiple: int = 1) -> None:
        """The side of an input is rounded up to a `multiple`."""
        self.model = model
        self.side = round_up(parameters.get("size", 0), multiple)
        self.parameters = parameters
        is_plain = parameters["layout"] == "nchw"
        self.layout = torch.contiguous_format if is_plain else self.channels_last


class Classifier(Twin):
    def __init__(self, network: str, parameters: dict[str, Any]) -> None:
        patch = 16 if network.startswith("vit") else 1
        more = {"image_size": round_up(parameters["size"], patch)} if patch > 1 else {}
        build = getattr(torchvision.models, network)
        super().__init__(build(num_classes=parameters["classes"], **more), parameters, patch)

    def shapes(self, batch: int) -> tuple[list[int], list[int]]:
        """Of the images, and of their labels."""
        return [batch, 3, self.side, self.side], [batch]

    def load(self, batch: int, device: str) -> tuple[Any, Any]:
        image_shape, label_shape = self.shapes(batch)
        images = torch.empty(image_shape, device=device, memory_format=self.layout).normal_()
        if not self.model.training:
            return images, None
        return images, torch.randint(self.parameters["classes"], label_shape, device=device)

    def loss(self, images: Any, labels: Any) -> Any:
        return torch.nn.functional.cross_entropy(self.model(images), labels)


class VolumeSegmenter(Classifier):
    channels_last = torch.channels_last_3d

    def __init__(self, _network: str, parameters: dict[str, Any]) -> None:
        with mock.patch.dict(os.environ):  # Importing it would override -p cublas_workspace.
            from monai.networks.nets import DynUNet

        model = DynUNet(3, 1, parameters["classes"], [3] * 6, [1] + [2] * 5, [2] * 5)
        Twin.__init__(self, model, parameters, 32)

    def shapes(self, batch: int) -> tuple[list[int], list[int]]:
        cube = [self.side] * 3
        return [batch, 1, *cube], [batch, *cube]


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


class Detector(Twin):
    shapes_depend_on_data = True

    def __init__(self, kind: Any, backbone: Any, parameters: dict[str, Any], **more: Any) -> None:
        model = kind(
            backbone,
            num_classes=parameters["classes"],
            min_size=parameters["min_side"],
            max_size=parameters["max_side"] or 10**9,
            **more,
        )
        super().__init__(model, parameters)
        with COCO_SIZES.open(newline="") as file:
            rows = csv.DictReader(file)
            self.sizes = {(int(r["height"]), int(r["width"])): int(r["images"]) for r in rows}
        if parameters["height"]:
            self.sizes = {(parameters["height"], parameters["width"]): 1}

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
        count = self.parameters["instances"] or draw_instances()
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


class BoxDetector(Detector):
    def __init__(self, network: str, parameters: dict[str, Any]) -> None:
        super().__init__(FasterRCNN, frozen_backbone(network), parameters, box_score_thresh=0.0)


class DenseDetector(Detector):
    def __init__(self, network: str, parameters: dict[str, Any]) -> None:
        pyramid = {"returned_layers": [2, 3, 4], "extra_blocks": LastLevelP6P7(256, 256)}
        super().__init__(RetinaNet, frozen_backbone(network, **pyramid), parameters)


class Yolo(Twin):
    shapes_depend_on_data = True

    def __init__(self, network: str, parameters: dict[str, Any]) -> None:
        # Importing it writes a file of settings, and changes the environment.
        with tempfile.TemporaryDirectory() as folder, mock.patch.dict(os.environ):
            os.environ.update(YOLO_CONFIG_DIR=folder, YOLO_OFFLINE="true", YOLO_VERBOSE="false")
            from ultralytics.nn.tasks import DetectionModel

        model = DetectionModel(f"{network}{parameters['scale']}.yaml", nc=parameters["classes"])
        model.args = types.SimpleNamespace(box=7.5, cls=0.5, dfl=1.5)
        super().__init__(model, parameters, 32)
        self.mosaics = list(csv.reader(MOSAIC_SHARES.read_text().splitlines()[1:]))

    def draw_boxes(self) -> Any:
        """Centres and sides, as shares of the image."""
        kept = [
            (draw_instances() * int(share) + 50) // 100 for share in random.choice(self.mosaics)
        ]
        count = self.parameters["instances"] or max(1, sum(kept))
        sides = 0.02 + 0.2 * torch.rand(count, 2)
        return torch.cat([sides / 2 + (1 - sides) * torch.rand(count, 2), sides], dim=1)

    def load(self, batch: int, device: str) -> tuple[Any, Any]:
        shape = [batch, 3, self.side, self.side]
        images = torch.empty(shape, device=device, memory_format=self.layout).uniform_()
        if not self.model.training:
            return images, None
        boxes = [self.draw_boxes() for _ in range(batch)]
        owners = torch.cat([torch.full([len(own)], float(i)) for i, own in enumerate(boxes)])
        labels = torch.randint(self.parameters["classes"], (len(owners), 1)).float()
        targets = {"batch_idx": owners, "cls": labels, "bboxes": torch.cat(boxes)}
        return images, {key: value.to(device) for key, value in targets.items()}

    def loss(self, images: Any, targets: Any) -> Any:
        return self.model({"img": images, **targets})[0].sum()


FAMILIES: dict[str, Any] = {
    "classifier": Classifier,
    "mask_rcnn": MaskDetector,
    "faster_rcnn": BoxDetector,
    "retinanet": DenseDetector,
    "unet3d": VolumeSegmenter,
    "yolo": Yolo,
}
