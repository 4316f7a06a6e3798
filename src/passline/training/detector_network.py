"""YOLOv8-SE: Ultralytics' YOLOv8 with a squeeze-and-excitation block after each C2f, and a focal class loss."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from ultralytics.cfg import get_cfg
from ultralytics.nn.modules import C2f
from ultralytics.nn.tasks import DetectionModel, yaml_model_load
from ultralytics.utils.loss import v8DetectionLoss

_TINY = [0.33, 0.125, 1024]  # depth, width, most channels: half as wide as `n`
_SQUEEZE_RATIO = 4
_FOCAL_ALPHA, _FOCAL_GAMMA = 0.25, 2.0


class SqueezeExcitation(nn.Module):
    """X'_c = w_c X_c, where w = sigmoid(W_2 relu(W_1 z)) and z_c is the mean of channel c  (eq. 9-11)."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.squeeze = nn.Conv2d(channels, channels // _SQUEEZE_RATIO, 1)
        self.excite = nn.Conv2d(channels // _SQUEEZE_RATIO, channels, 1)

    def forward(self, features: Tensor) -> Tensor:
        means = functional.adaptive_avg_pool2d(features, 1)
        return features * torch.sigmoid(self.excite(functional.relu(self.squeeze(means))))


class FocalLoss(nn.Module):
    """alpha |y - p|^gamma times the cross-entropy  (eq. 13), one value an anchor.

    YOLOv8's target y is a match's quality, between 0 and 1, so |y - p| stands for the paper's 1 - p. Alpha weighs
    only the background: on the few matches too, it would hold every confidence under a half.
    """

    def forward(self, logits: Tensor, targets: Tensor) -> Tensor:
        entropy = functional.binary_cross_entropy_with_logits(logits, targets, reduction="none")
        balance = torch.where(targets > 0, 1.0, 1 - _FOCAL_ALPHA) / _FOCAL_ALPHA
        return balance * (targets - logits.sigmoid()).abs() ** _FOCAL_GAMMA * entropy


def yolov8(size: str, classes: int) -> Any:
    layout = yaml_model_load("yolov8n.yaml")
    layout["scales"]["tiny"], layout["scale"] = _TINY, size
    network = DetectionModel(layout, nc=classes, verbose=False)
    network.args = get_cfg()
    return network


def add_squeeze_excitation(network: nn.Module) -> None:
    """It goes after a C2f's last convolution, so it is there whichever of C2f's two `forward`s an exporter calls."""
    for block in [module for module in network.modules() if isinstance(module, C2f)]:
        layers: Any = block
        layers.cv2 = nn.Sequential(block.cv2, SqueezeExcitation(block.cv2.conv.out_channels))


def take_off_margin(network: Any, margin_px: float) -> None:
    """For a network that is taught boxes with this margin above and below: out of training, it gives the true ones.

    A YOLOv8 box can't leave out its anchor, and a thin piece lies between the coarse anchors that can reach its ends.
    """

    def trimmed(head: nn.Module, inputs: Any, output: Any) -> Any:
        if head.training:
            return output
        boxes = output[0] if isinstance(output, tuple) else output
        boxes = torch.cat([boxes[:, :3], (boxes[:, 3:4] - 2 * margin_px).clamp(min=1), boxes[:, 4:]], 1)
        return (boxes, *output[1:]) if isinstance(output, tuple) else boxes

    network.model[-1].register_forward_hook(trimmed)


def detection_loss(network: nn.Module, focal: bool) -> Any:
    """Its box term is CIoU  (eq. 14). YOLOv8 has no objectness, so eq. 12 has no such term."""
    loss: Any = v8DetectionLoss(network)
    if focal:
        loss.bce = FocalLoss()
    return loss
