"""ResNet-50 with a DataLoader and its workers."""

import argparse

import torch
import torchvision


class Noise(torch.utils.data.Dataset):
    image = torch.randn(3, 224, 224)

    def __len__(self):
        return 1_281_167

    def __getitem__(self, index):
        return self.image, index % 1000


def train_step(model, optimizer, images, labels):
    optimizer.zero_grad()
    torch.nn.functional.cross_entropy(model(images), labels).backward()
    optimizer.step()


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--batch-size", type=int, required=True)
    options = parser.parse_args()
    model = torchvision.models.resnet50().cuda()
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1, momentum=0.9)
    loader = torch.utils.data.DataLoader(Noise(), options.batch_size, num_workers=2)
    for images, labels in loader:
        train_step(model, optimizer, images.cuda(), labels.cuda())


if __name__ == "__main__":
    main()
