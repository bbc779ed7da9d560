"""DETR from Hugging Face, with its Hungarian matcher, on images of several sizes."""

import random
import sys

import torch
import transformers

batch = int(sys.argv[1])
backbone = transformers.ResNetConfig(out_features=["stage4"])
config = transformers.DetrConfig(backbone_config=backbone, num_labels=91)
model = transformers.DetrForObjectDetection(config).cuda().train()
optimizer = torch.optim.AdamW(model.parameters())
random.seed(0)


def objects():
    count = random.randint(1, 20)
    boxes = torch.cat([0.3 + 0.4 * torch.rand(count, 2), 0.05 + 0.2 * torch.rand(count, 2)], 1)
    return {"class_labels": torch.randint(91, (count,)).cuda(), "boxes": boxes.cuda()}


while True:
    images = torch.empty(batch, 3, 800, random.choice([800, 1066, 1333])).cuda()
    loss = model(pixel_values=images, labels=[objects() for _ in range(batch)]).loss
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
