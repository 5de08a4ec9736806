"""Fitting one member of the layer. This is the only use of PyTorch."""

from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from handspan.networks.head_layer import MAPS

EPOCHS, BATCH, WIDE, NARROW = 9, 16, 48, 24
HEATS = [MAPS.index("head"), MAPS.index("hand")]
AMOUNTS = [place for place, name in enumerate(MAPS) if "_" in name]
CLASSES = [place for place in range(len(MAPS)) if place not in HEATS + AMOUNTS]


class Layer(nn.Module):
    """As `head_layer.build` runs it."""

    def __init__(self, fine: int, middle: int, context: int) -> None:
        super().__init__()
        self.middle, self.context = nn.Conv2d(middle, WIDE, 1), nn.Conv2d(context, 4 * WIDE, 1)
        self.near, self.far = nn.Conv2d(WIDE, WIDE, 3, padding=1), nn.Conv2d(WIDE, WIDE, 3, padding=2, dilation=2)
        self.spread, self.fine = nn.Conv2d(WIDE, 4 * NARROW, 1), nn.Conv2d(fine, NARROW, 1)
        self.sharpen, self.maps = nn.Conv2d(NARROW, 32, 3, padding=1), nn.Conv2d(32, len(MAPS), 1)
        self.maps.bias.data[HEATS] = -4.0

    def forward(self, fine: torch.Tensor, middle: torch.Tensor, context: torch.Tensor) -> torch.Tensor:
        x = (self.middle(middle) + functional.pixel_shuffle(self.context(context), 2)).relu()
        x = x + self.near(x).relu()
        x = x + self.far(x).relu()
        x = (functional.pixel_shuffle(self.spread(x), 2) + self.fine(fine)).relu()
        return self.maps(self.sharpen(x).relu())


def fit(files: list[Path], basis: Path, seed: int) -> dict[str, np.ndarray]:
    """Weights that take the detector's own features: the principal components are folded in."""
    torch.manual_seed(seed)
    torch.set_num_threads(1)
    columns = [torch.from_numpy(np.concatenate([np.load(file)[f"arr_{n}"] for file in files])) for n in range(5)]
    # Even on people whose hands are not all labelled, most places are no hand. Backs of heads are rare.
    columns[4][:, MAPS.index("hand")].clamp_(min=0.15)
    columns[4][:, MAPS.index("back")] *= 3
    layer = Layer(*(column.shape[1] for column in columns[:3])).to(memory_format=torch.channels_last)
    batches = [batch for _ in range(EPOCHS) for batch in torch.randperm(len(columns[0])).split(BATCH)]
    optimiser = torch.optim.AdamW(layer.parameters(), weight_decay=0.15)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 5e-3, total_steps=len(batches), pct_start=0.15)
    for batch in batches:
        *features, values, weights = (column[batch].float() for column in columns)
        # Dropping whole components keeps the layer from knowing the few labelled people by their looks.
        features = [
            functional.dropout2d(maps, rate).contiguous(memory_format=torch.channels_last)
            for maps, rate in zip(features, (0.1, 0.15, 0.3), strict=True)
        ]
        optimiser.zero_grad()
        _loss(layer(*features), values, weights).backward()
        nn.utils.clip_grad_norm_(layer.parameters(), 5)
        optimiser.step()
        schedule.step()
    fitted = {name: value.numpy() for name, value in layer.state_dict().items()}
    for name in ("fine", "middle", "context"):
        folded = fitted[f"{name}.weight"][:, :, 0, 0] @ np.load(basis)[name]
        fitted[f"{name}.weight"], fitted[f"{name}.bias"] = (
            folded[:, :-1, None, None],
            fitted[f"{name}.bias"] + folded[:, -1],
        )
    return {name: np.ascontiguousarray(value, np.float16) for name, value in fitted.items()}


def _loss(maps: torch.Tensor, values: torch.Tensor, weights: torch.Tensor) -> torch.Tensor:
    """The heat maps take the quality focal loss (Li et al. 2020)."""
    entropy = functional.binary_cross_entropy_with_logits
    heat, wanted = maps[:, HEATS], values[:, HEATS]
    focal = entropy(heat, wanted, reduction="none") * (heat.sigmoid() - wanted) ** 2 * weights[:, HEATS]
    amounts = (maps[:, AMOUNTS] - values[:, AMOUNTS]).abs() * weights[:, AMOUNTS]
    classes = entropy(maps[:, CLASSES], values[:, CLASSES], weights[:, CLASSES], reduction="sum")
    return (focal.sum() + amounts.sum() + 0.5 * classes) / (3 * BATCH)
