"""ResNet-18 under Lightning, with mixed precision, validation, logs and checkpoints."""

import sys

import lightning
import torch
import torchvision


class Classifier(lightning.LightningModule):
    def __init__(self):
        super().__init__()
        self.network = torchvision.models.resnet18(num_classes=10)

    def loss(self, batch):
        return torch.nn.functional.cross_entropy(self.network(batch[0]), batch[1])

    def training_step(self, batch, _index):
        loss = self.loss(batch)
        self.log("loss", loss)
        return loss

    def validation_step(self, batch, _index):
        self.log("validation_loss", self.loss(batch))

    def configure_optimizers(self):
        return torch.optim.AdamW(self.parameters())


def loader(batches):
    size = int(sys.argv[1])
    samples = [(torch.randn(3, 224, 224), 1)] * (batches * size)
    return torch.utils.data.DataLoader(samples, size)


trainer = lightning.Trainer(accelerator="gpu", devices=1, precision="16-mixed", max_epochs=100)
trainer.fit(Classifier(), loader(5), loader(2))
