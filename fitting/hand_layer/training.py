"""Fitting one member of the layer."""

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from fitting.hand_layer.samples import FACE, NEAR_WRIST, SEEN, UNKNOWN, Sample
from handspan.learning.surroundings import CELL_CENTRES
from handspan.networks.hand_layer import DILATIONS, MAPS, places
from handspan.networks.patches import CELLS

EPOCHS, BATCH, WIDE = 8, 32, 40
SPREAD = 0.55  # of a label, in cells


class Layer(nn.Module):
    """As `hand_layer.build` runs it."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.narrow, self.places = nn.Conv2d(width, WIDE, 1), nn.Conv2d(4, WIDE, 1)
        for name, step in DILATIONS.items():
            self.add_module(name, nn.Conv2d(WIDE, WIDE, 3, padding=step, dilation=step))
        self.maps = nn.Conv2d(WIDE, 2 * MAPS, 1)
        self.maps.bias.data[::MAPS] = -4.0

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        x = (self.narrow(features) + self.places(torch.from_numpy(places()))).relu()
        for name in DILATIONS:
            x = x + self.get_submodule(name)(x).relu()
        return self.maps(x).reshape(-1, 2, MAPS, CELLS * CELLS)


def fit(features: np.ndarray, samples: list[Sample], chosen: np.ndarray, seed: int) -> dict[str, np.ndarray]:
    torch.manual_seed(seed)
    torch.set_num_threads(2)
    shown, kinds, points = (torch.from_numpy(np.array([sample[field] for sample in samples])) for field in (1, 2, 3))
    layer = Layer(features.shape[2]).to(memory_format=torch.channels_last)
    orders = (torch.from_numpy(chosen)[torch.randperm(len(chosen))] for _ in range(EPOCHS))
    batches = [batch for order in orders for batch in order.split(BATCH)]
    optimiser = torch.optim.AdamW(layer.parameters(), weight_decay=0.1)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 6e-3, total_steps=len(batches), pct_start=0.15)
    for batch in batches:
        grids = torch.from_numpy(features)[batch].float().reshape(len(batch), CELLS, CELLS, -1)
        # Dropping whole features keeps the layer from knowing the few labelled people by their looks.
        grids *= functional.dropout(torch.ones_like(grids[:, :1, :1]), 0.15)
        optimiser.zero_grad()
        _loss(layer(grids.permute(0, 3, 1, 2)), shown[batch], kinds[batch], points[batch].float()).backward()
        nn.utils.clip_grad_norm_(layer.parameters(), 5)
        optimiser.step()
        schedule.step()
    return {name: np.ascontiguousarray(value, np.float16) for name, value in layer.state_dict().items()}


def _loss(maps: torch.Tensor, shown: torch.Tensor, kinds: torch.Tensor, points: torch.Tensor) -> torch.Tensor:
    """The cells compete with each other and with "unseen", whose logit is 0."""
    logits = maps[:, :, 0].masked_fill(~shown[:, None], -30)
    total = functional.pad(logits, (0, 1)).logsumexp(-1)
    offsets = points[:, :, :, None] - torch.tensor(CELL_CENTRES).float()  # sample, hand, point, cell, axis
    gaps = offsets.norm(dim=-1).nan_to_num(99) + 99 * ~shown[:, None, None]
    wanted = (-((gaps[:, :, 0] / SPREAD) ** 2) / 2).softmax(-1)
    by_wrist = logits.masked_fill(gaps[:, :, 1] > 0.8 * FACE, -30)
    by_wrist = functional.pad(by_wrist, (0, 1), value=-1.0).logsumexp(-1)
    credit = (kinds == SEEN) * (wanted * logits).sum(-1) + (kinds == NEAR_WRIST) * by_wrist
    entropy = ((total - credit) * (kinds != UNKNOWN)).sum()
    errors = (maps[:, :, 1:].unflatten(2, (2, 2)).transpose(-1, -2) - offsets.nan_to_num()).abs().sum(-1)
    near = (-(gaps[:, :, 0] ** 2) / 2).softmax(-1) * (kinds == SEEN)[..., None]
    return (entropy + 0.5 * (errors * near[:, :, None] * ~offsets[..., 0].isnan()).sum()) / BATCH
