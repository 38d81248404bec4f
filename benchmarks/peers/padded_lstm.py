"""An LSTM trained as PyTorch's tutorials do it, on cuDNN, with every review padded to one length. Prints its speed."""

import json
import sys
import time

import numpy as np
import torch
from torch import nn
from torch.utils.data import DataLoader, TensorDataset


class Classifier(nn.Module):
    def __init__(self, words):
        super().__init__()
        self.embed, self.lstm = nn.Embedding(words, 50), nn.LSTM(50, 50, batch_first=True)
        self.drop, self.classify = nn.Dropout(0.3), nn.Linear(50, 2)

    def forward(self, ids):
        return self.classify(self.drop(self.lstm(self.drop(self.embed(ids)))[0].amax(dim=1)))


if __name__ == "__main__":
    ids, labels = (torch.from_numpy(array).long() for array in np.load(sys.argv[1]).values())
    model = Classifier(int(ids.max()) + 1).cuda()
    optimizer = torch.optim.Adam(model.parameters(), 0.005, fused=True)
    loader = DataLoader(TensorDataset(ids, labels), batch_size=64, shuffle=True, pin_memory=True)
    for _ in range(3):  # the last is timed
        started = time.perf_counter()
        for batch, wanted in loader:
            optimizer.zero_grad()
            logits = model(batch.cuda(non_blocking=True))
            nn.functional.cross_entropy(logits, wanted.cuda(non_blocking=True)).backward()
            nn.utils.clip_grad_norm_(model.parameters(), 1.0)
            optimizer.step()
        torch.cuda.synchronize()
    print(json.dumps({"rate": len(ids) / (time.perf_counter() - started), "version": "A padded cuDNN loop"}))
