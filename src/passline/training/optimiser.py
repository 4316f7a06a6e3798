"""Muon for the convolutions, which learns more from a picture than AdamW does; AdamW for the rest."""

from typing import cast

import torch
from torch import Tensor, nn

_DECAY = 0.05


class Optimiser:
    """Muon takes matrices, so it works on a flat copy of each kernel's gradient.

    It makes a thousand small calls a step, so on CUDA they are recorded once and then replayed. A recording can't
    follow Muon's own rate: Muon gives each change for a rate of 1, and the rate is applied from a tensor.
    """

    def __init__(self, network: nn.Module) -> None:
        trained = [each for each in network.parameters() if each.requires_grad]
        self._kernels = [each for each in trained if each.ndim == 4 and min(each.shape[:2]) >= 8]
        rest = [each for each in trained if not any(each is kernel for kernel in self._kernels)]
        self._changes = [torch.zeros_like(_flat(kernel.detach())) for kernel in self._kernels]
        self._gradients = [torch.zeros_like(kernel) for kernel in self._kernels]
        for change, gradient in zip(self._changes, self._gradients, strict=True):
            change.grad = _flat(gradient)
        self._muon: torch.optim.Optimizer = torch.optim.Muon(self._changes, adjust_lr_fn="match_rms_adamw")
        self._adam = torch.optim.AdamW(rest, weight_decay=0.0, fused=True)
        self.parts = self._muon, self._adam
        self._rate = torch.zeros((), device=trained[0].device)
        self._recording: torch.cuda.CUDAGraph | None = None

    @torch.no_grad()
    def step(self, rate: float) -> None:
        self._adam.param_groups[0]["lr"] = rate
        self._adam.step()
        self._rate.fill_(rate)
        torch._foreach_copy_(self._gradients, [cast(Tensor, kernel.grad) for kernel in self._kernels])
        if self._recording:
            self._recording.replay()
            return
        self._change_kernels()
        if self._rate.is_cuda:
            self._recording = torch.cuda.CUDAGraph()
            with torch.cuda.graph(self._recording, capture_error_mode="thread_local"):  # a thread is loading pictures
                self._change_kernels()

    def _change_kernels(self) -> None:
        self._muon.param_groups[0].update(lr=1.0, weight_decay=1.0)  # all of the last change decays
        self._muon.step()
        kept = 1 - _DECAY * self._rate
        for kernel, change in zip(self._kernels, self._changes, strict=True):
            _flat(kernel).mul_(kept).addcmul_(change, self._rate)


def _flat(kernel: Tensor) -> Tensor:
    return kernel.permute(0, 2, 3, 1).view(len(kernel), -1)
