"""A small network on sequences. The second argument gives it one bad habit."""

import sys

import torch

batch, habit = int(sys.argv[1]), sys.argv[2]
width = int(sys.argv[3]) if sys.argv[3:] else 1024
layers = [torch.nn.Linear(8, width), torch.nn.ReLU(), torch.nn.Linear(width, 8)]
model = torch.nn.Sequential(*layers).cuda()
optimizer = torch.optim.SGD(model.parameters(), lr=0.1, momentum=0.9)
history = []
examples = 300 if habit == "has-little-data" else 10**9
for step in range(examples // batch):
    length = 40_000 if habit == "long-input" and step == 20 else 10_000
    output = model(torch.empty(batch, length, 8, device="cuda"))
    loss = output.mean()
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    if habit == "keeps-loss":
        history.append(loss)
    if habit == "keeps-output":
        history.append(output)
    if habit == "saves":
        torch.save(model.state_dict(), "checkpoint.pt")
    if habit == "fails":
        raise ValueError("the labels are missing")
    if habit == "graphs":
        with torch.cuda.graph(torch.cuda.CUDAGraph()):
            pass
