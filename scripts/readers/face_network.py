"""The mouth reader's and the brow reader's networks, and what they are taught."""

from pathlib import Path

import numpy as np
import torch
from face_samples import GROUP
from torch import nn
from torch.nn import functional
from training import ReaderNetwork, masked_mean

from mien.tracking.expression.outputs import (
    BROW_GRID,
    COVERED_LOGIT,
    FIRST_FEATURE,
    LIP_GAP,
    MOUTH_GRID,
    MOUTH_MOVEMENTS,
)

# The patch; each convolution's size, stride and channels; and the width of the dense layers.
SIZES = {
    "mouth": (MOUTH_GRID, ((4, 2, 16), (3, 2, 32), (3, 2, 64), (3, 2, 64)), 192),
    "brow": (BROW_GRID, ((4, 2, 16), (3, 2, 32), (3, 2, 48)), 96),
}
DECODER_WIDTHS = {"mouth": 96, "brow": 32}
DECODER_GAIN = 4.0  # brings a usual change to about unit size
OTHERS_COUNT = (1 - torch.eye(GROUP)) * torch.tensor(
    [3, *[1] * (GROUP - 1)]
)  # the first is at rest
# What a photo's rough shapes may teach: sums of both sides, so that nothing pulls toward symmetry.
TAUGHT_BY_PHOTOS = (
    "jawOpen",
    "mouthSmile",
    "mouthPucker",
    "mouthUpperUp",
    "mouthLowerDown",
    "out",
    "up",
)
BOTH_SIDES = torch.tensor(
    [[name.startswith(x) for x in TAUGHT_BY_PHOTOS] for name in MOUTH_MOVEMENTS]
).float()
BOTH_SIDES /= BOTH_SIDES.sum(0)
OUTLINE_POINTS, OUTLINE_WEIGHT = 17, 0.25  # a photo's outline slides over the cheek as it turns


class FaceNetwork(ReaderNetwork):
    """With the decoder that turns features, less those at rest, into movements."""

    def __init__(self, part: str, samples):
        self.count, points = (
            samples["movements"].shape[1],
            samples["points"].mean(0).ravel().tolist(),
        )
        means = [-2, 3, *[0] * 2 * self.count, *points]
        spreads = [4, 5, *[0.4] * 2 * self.count, *[4] * len(points)]
        super().__init__(*SIZES[part], means, spreads)
        width = DECODER_WIDTHS[part]
        self.decoder = nn.Sequential(
            nn.Linear(self.count, width), nn.ReLU(), nn.Linear(width, self.count)
        )

    def decoded(self, change):
        return change + self.decoder(DECODER_GAIN * change) / DECODER_GAIN

    def export(self, path: Path) -> None:
        super().export(path)
        first, _, last = self.decoder
        np.savez(
            path.with_stem(f"{path.stem}_decoder"),
            inward=np.vstack([DECODER_GAIN * first.weight.detach().T, first.bias.detach()]),
            outward=np.vstack([last.weight.detach().T, last.bias.detach()]) / DECODER_GAIN,
        )

    def losses(self, outputs, batch):
        seen, wanted = 1 - batch["covered"].round(), batch["movements"]
        features, guess, points = outputs[:, FIRST_FEATURE:].tensor_split(
            [self.count, 2 * self.count], 1
        )
        exact, misses = (
            seen * batch["rendered"],
            (points.view(batch["points"].shape) - batch["points"]).abs().mean(2),
        )

        # Each sample counts from the rest that the others of its group imply.
        others = (exact.view(-1, 1, GROUP) * OTHERS_COUNT).float()
        rests = (
            others @ (features - wanted).view(-1, GROUP, self.count) / (others.sum(2, True) + 1e-6)
        )
        change, paired = features - rests.flatten(0, 1), exact * (others.sum(2).ravel() > 0)
        alone = self.decoded(guess) - wanted
        terms = {
            "change": 30 * masked_mean(huber(self.decoded(change) - wanted), paired),
            "linear": 6 * masked_mean(huber(change - wanted), paired),
            "level": 0.5 * masked_mean(huber(features - wanted), exact),
            "alone": 4 * masked_mean(huber(alone) + huber(guess - wanted), exact),
            "covered": 3
            * functional.binary_cross_entropy_with_logits(
                outputs[:, COVERED_LOGIT], batch["covered"]
            ),
        }
        if self.count != len(MOUTH_MOVEMENTS):
            return terms | {"points": 0.5 * masked_mean(misses.mean(1), seen)}
        weighed = OUTLINE_WEIGHT * misses[:, :OUTLINE_POINTS].mean(1) + misses[
            :, OUTLINE_POINTS:
        ].mean(1)
        in_photos = huber(alone @ BOTH_SIDES) + 0.5 * huber((features - wanted) @ BOTH_SIDES[:, :2])
        return terms | {
            "points": 1.2 * masked_mean(weighed, seen),
            "photos": 5 * masked_mean(in_photos, seen - exact),
            "lips": masked_mean(
                (outputs[:, LIP_GAP] - batch["lip_gap_mm"]).abs(), 2 * seen - exact
            ),
        }


def huber(error):
    return functional.huber_loss(error, torch.zeros_like(error), reduction="none", delta=0.25).sum(
        1
    )
