#!/usr/bin/env python3
"""Prints workloads/core/inputs/mosaic_shares.csv. It needs Ultralytics.

Each row is one run of Ultralytics' default mosaic and random crop, on four images of COCO's sizes.
It gives the percentage of each image's boxes that are left.
"""

import csv
import random
from pathlib import Path
from typing import Any

import numpy
from ultralytics.data.augment import Mosaic, RandomPerspective
from ultralytics.utils.instance import Instances

SIDE, ROWS, BOXES = 640, 200, 100
COCO_SIZES = Path(__file__).resolve().parents[2] / "workloads/core/inputs/coco_sizes.csv"


class Images:
    """Blank images with boxes all over them. A box's class is the number of its image."""

    cache = "ram"

    def __init__(self) -> None:
        rows = list(csv.DictReader(COCO_SIZES.read_text().splitlines()))
        self.sizes = [(int(row["height"]), int(row["width"])) for row in rows]
        self.weights = [int(row["images"]) for row in rows]
        self.buffer = [0]
        self.made = 0

    def __len__(self) -> int:
        return 1

    def get_image_and_label(self, _index: int) -> dict[str, Any]:
        [size] = random.choices(self.sizes, self.weights)
        shape = tuple(side * SIDE // max(size) for side in size)
        sides = 0.02 + 0.2 * numpy.random.rand(BOXES, 2)
        boxes = numpy.hstack([sides / 2 + (1 - sides) * numpy.random.rand(BOXES, 2), sides])
        self.made += 1
        return {
            "img": numpy.zeros((*shape, 3), numpy.uint8),
            "im_file": "",
            "ori_shape": shape,
            "resized_shape": shape,
            "cls": numpy.full((BOXES, 1), (self.made - 1) % 4),
            "instances": Instances(boxes, numpy.zeros((0, 1000, 2))),
        }


def main() -> None:
    random.seed(0)
    numpy.random.seed(0)
    images = Images()
    mosaic = Mosaic(images, imgsz=SIDE)
    crop = RandomPerspective(translate=0.1, scale=0.5, size=(SIDE, SIDE))
    print("first,second,third,fourth")
    for _ in range(ROWS):
        left = crop(mosaic(images.get_image_and_label(0)))["cls"]
        print(*(100 * int((left == image).sum()) // BOXES for image in range(4)), sep=",")


if __name__ == "__main__":
    main()
