"""The eye reader's network, and what it is taught."""

import torch
from training import ReaderNetwork, laplace_loss, masked_mean

from mien.tracking.eyes.reader import (
    COVERED_LOGIT,
    EYE_GRID,
    GAP,
    GAP_LOG_ERROR,
    GAZE,
    GAZE_LOG_ERROR,
    IRIS,
    POINTS,
)

CONVOLUTIONS = ((4, 2, 16), (3, 2, 32), (3, 1, 32), (3, 2, 32))
HIDDEN = 96
SHUT_WEIGHT = 2.5
IRIS_SHOWS_MM = 1.5  # through a narrower gap, the iris is not taught


class EyeNetwork(ReaderNetwork):
    def __init__(self):
        means = [5, 0, -2, 0, 0, 0, 0, 0, -13, 0, -5, -2, 5, -2, 13, 1, 5, 2, -5, 2]
        spreads = [4, 1, 4, 1, 0.3, 0.3, 4, 3, *[2.5] * 12]
        super().__init__(EYE_GRID, CONVOLUTIONS, HIDDEN, means, spreads)

    def losses(self, outputs, batch):
        seen, gap_mm = 1 - batch["covered"].round(), batch["gap_mm"]
        with_iris = seen * (gap_mm > IRIS_SHOWS_MM)
        # Any reading below 0 is right for shut lids, so that they come to read exactly 0.
        gap_error = torch.where(gap_mm > 0, outputs[:, GAP] - gap_mm, outputs[:, GAP].relu()).abs()
        # A dark line may be shut lids or a slit in shadow. In doubt it is to read as shut.
        slack_mm = batch["slack_mm"] * (outputs[:, GAP] < gap_mm)
        gap_error, urgency = (gap_error - slack_mm).relu(), 1 + (SHUT_WEIGHT - 1) * (gap_mm == 0)
        gaze_error = 10 * (outputs[:, GAZE] - batch["gaze"]).abs().mean(1)
        points_error = (outputs[:, POINTS] - batch["points"].flatten(1)).abs().mean(1)
        covered_loss = torch.nn.functional.binary_cross_entropy_with_logits
        return {
            "gap": 1.5
            * masked_mean(
                laplace_loss(gap_error + 0.15, outputs[:, GAP_LOG_ERROR]), seen * urgency
            ),
            "gaze": 1.5
            * masked_mean(laplace_loss(gaze_error, outputs[:, GAZE_LOG_ERROR]), with_iris),
            "iris": masked_mean((outputs[:, IRIS] - batch["iris"]).abs().mean(1), with_iris),
            "points": masked_mean(points_error, seen),
            "covered": 3 * covered_loss(outputs[:, COVERED_LOGIT], batch["covered"]),
        }
