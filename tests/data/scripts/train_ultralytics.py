"""Ultralytics' own trainer, on images that it generates in the current folder."""

import random
import sys
from pathlib import Path

from PIL import Image
from ultralytics import YOLO

root = Path("generated").resolve()
for split, count in [("train", 1000), ("val", 8)]:
    for kind in ("images", "labels"):
        (root / kind / split).mkdir(parents=True, exist_ok=True)
    for index in range(count):
        Image.new("RGB", (64, 48), "gray").save(root / f"images/{split}/{index}.jpg")
        centres = [(random.uniform(0.2, 0.8), random.uniform(0.2, 0.8)) for _ in range(5)]
        boxes = "".join(f"0 {x:.3f} {y:.3f} 0.1 0.2\n" for x, y in centres)
        (root / f"labels/{split}/{index}.txt").write_text(boxes)
(root / "data.yaml").write_text(f"path: {root}\ntrain: images/train\nval: images/val\nnc: 1\n")

batch = int(sys.argv[1])
YOLO("yolov8m.yaml").train(
    data=root / "data.yaml", batch=batch, nbs=batch, workers=0, amp=False, plots=False
)
