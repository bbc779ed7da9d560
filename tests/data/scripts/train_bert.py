"""A small BERT from Hugging Face, on batches that are padded to their longest text."""

import random
import sys

import torch
import transformers

batch = int(sys.argv[1])
random.seed(int(sys.argv[2]))
model = transformers.BertForSequenceClassification(transformers.BertConfig(num_hidden_layers=4))
model.cuda().train()
optimizer = torch.optim.AdamW(model.parameters())
while True:
    lengths = [min(512, 8 + int(random.expovariate(1 / 40))) for _ in range(batch)]
    texts = [torch.randint(1, 30_000, (length,)) for length in lengths]
    tokens = torch.nn.utils.rnn.pad_sequence(texts, batch_first=True).cuda()
    labels = torch.randint(2, (batch,)).cuda()
    model(input_ids=tokens, attention_mask=tokens != 0, labels=labels).loss.backward()
    optimizer.step()
    optimizer.zero_grad()
