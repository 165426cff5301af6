"""The readers' network, and how it learns."""

import math
from pathlib import Path

import numpy as np
import torch
from torch import nn

from mien.networks.layers import Layer
from mien.networks.reader import save_reader
from mien.tracking.patch import Grid, standardise

BATCH = 256
RATE = 5e-3
SIGHT_GAIN = 3.0  # brings the line of sight to about unit spread


class Convolution(nn.Module):
    """With batch normalisation and ReLU. Its weights are a matrix, as Muon needs them."""

    def __init__(self, size: int, stride: int, channels: int, wider: int):
        super().__init__()
        self.shape, self.stride = (wider, size, size, channels), stride
        self.matrix = nn.Linear(size * size * channels, wider).weight
        self.norm = nn.BatchNorm2d(wider)

    def forward(self, maps):
        padding, odd = divmod(self.shape[1] - self.stride, 2)
        if odd:  # the odd pixel goes to the far side
            maps = nn.functional.pad(maps, (0, 1, 0, 1))
        weights = self.matrix.view(self.shape).permute(0, 3, 1, 2)
        return self.norm(nn.functional.conv2d(maps, weights, None, self.stride, padding)).relu_()

    def fused(self):
        """Weights and bias with the normalisation in them."""
        gain = self.norm.weight / (self.norm.running_var + self.norm.eps).sqrt()
        bias = self.norm.bias - gain * self.norm.running_mean
        return (gain[:, None] * self.matrix).view(self.shape), bias


class ReaderNetwork(nn.Module):
    """Convolutions, given as (size, stride, channels), then two dense layers."""

    def __init__(self, grid: Grid, convolutions, hidden: int, means, spreads):
        """Each output starts at its entry of `means`, and learns in steps of `spreads`."""
        super().__init__()
        self.grid, self.blocks = grid, nn.Sequential()
        channels, area = 1, grid.rows * grid.columns
        for size, stride, wider in convolutions:
            self.blocks.append(Convolution(size, stride, channels, wider))
            channels, area = wider, area // stride**2
        self.from_patch, self.from_sight = nn.Linear(area * channels, hidden), nn.Linear(2, hidden)
        self.middle, self.last = nn.Linear(hidden, hidden), nn.Linear(hidden, len(means))
        self.means, self.spreads = (torch.tensor(x, dtype=torch.float32) for x in (means, spreads))

    def forward(self, patches, sights):
        with torch.autocast("cpu", torch.bfloat16, enabled=self.training):
            maps = self.blocks(patches.unsqueeze(3).permute(0, 3, 1, 2))
            hidden = self.from_patch(maps.permute(0, 2, 3, 1).flatten(1))
        hidden = torch.relu(hidden.float() + self.from_sight(SIGHT_GAIN * sights[:, :2]))
        return self.means + self.spreads * self.last(torch.relu(self.middle(hidden)))

    @torch.no_grad()
    def export(self, path: Path) -> None:
        layers = [_layer(*block.fused(), block.stride) for block in self.blocks]
        shrunk = math.prod(layer.stride for layer in layers)
        rows, columns = self.grid.rows // shrunk, self.grid.columns // shrunk
        hidden = self.from_patch.weight.view(len(self.from_patch.weight), rows, columns, -1)
        bias = self.from_patch.bias + self.from_sight.bias
        last = self.spreads[:, None] * self.last.weight
        layers += [
            _layer(hidden, bias, max(rows, columns), SIGHT_GAIN * self.from_sight.weight),
            _layer(self.middle.weight[:, None, None], self.middle.bias, 1),
            _layer(last[:, None, None], self.means + self.spreads * self.last.bias, 1),
        ]
        save_reader(path, layers, self.grid.rows, self.grid.columns)


def _layer(weights, bias, stride: int, from_sight=None) -> Layer:
    from_sight = torch.zeros(len(bias), 2) if from_sight is None else from_sight
    return Layer(weights.detach().numpy(), torch.vstack([bias, from_sight.T]).numpy(), stride)


def stacked(samples) -> dict[str, np.ndarray]:
    """Named tuples as one array for each field."""
    columns = zip(samples[0]._fields, zip(*samples, strict=True), strict=True)
    return {name: np.array(x, np.uint8 if name == "image" else np.float32) for name, x in columns}


def as_tensors(arrays) -> dict[str, torch.Tensor]:
    """With the images standardised, as the tracker does it."""
    patches = arrays["image"].astype(np.float32)
    for patch in patches.reshape(len(patches), -1):
        standardise(patch)
    return {name: torch.from_numpy(x) for name, x in {**arrays, "image": patches}.items()}


def masked_mean(values, weights):
    return (values * weights).sum() / (weights.sum() + 1e-6)


def laplace_loss(error, log_scale):
    """Teaches `log_scale` the size of the error, and lets hopeless samples count for less."""
    scale = log_scale.detach().exp()
    return (error * (-log_scale).exp() + log_scale) * scale.sqrt()


def train(network: ReaderNetwork, samples, losses, steps: int, together: int = 1) -> None:
    """Lower the sum of `losses(outputs, batch)`. Runs of `together` samples stay together."""
    inner = [block.matrix for block in network.blocks]
    inner += [network.from_patch.weight, network.middle.weight]
    others = [p for p in network.parameters() if not any(p is matrix for matrix in inner)]
    optimisers = [
        torch.optim.Muon(inner, RATE, weight_decay=0.05, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(others, RATE, weight_decay=0, fused=True),
    ]
    network.train()
    totals, report_every = {}, steps // 10
    for step in range(steps):
        groups = torch.randint(len(samples["image"]) // together, (BATCH // together, 1))
        chosen = (together * groups + torch.arange(together)).ravel()
        batch = {name: values[chosen] for name, values in samples.items()}
        terms = losses(network(batch["image"], batch["sight"]), batch)
        network.zero_grad()
        sum(terms.values()).backward()
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = RATE * min(step / 100, 1 - step / steps)
            optimiser.step()
        totals = {name: totals.get(name, 0) + term.item() for name, term in terms.items()}
        if (step + 1) % report_every == 0:
            if not math.isfinite(sum(totals.values())):
                raise ValueError("training has diverged")
            print(step + 1, {n: round(t / report_every, 3) for n, t in totals.items()}, flush=True)
            totals = {}
    network.eval()
