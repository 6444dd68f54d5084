"""Int8 for frozen layers, with a scale for each token, so that no text depends on its batch-mates."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

_LARGEST = 127


def int8_is_fast() -> bool:
    """Without VNNI instructions, torch multiplies int8 far more slowly than fp32."""
    return torch.backends.mkldnn.is_available() and torch.cpu._is_vnni_supported()


class Int8Linear(nn.Module):
    def __init__(self, linear: nn.Linear, input_peaks: Tensor) -> None:
        super().__init__()
        # RoBERTa has a few channels far larger than the rest, which would take up the whole range.
        # Half of each channel's size moves into the weights (SmoothQuant, Xiao et al. 2023).
        weight = linear.weight.detach()
        peaks = input_peaks.clamp_min(input_peaks.median()).clamp_min(1e-6)
        self.shrink = peaks.rsqrt()
        weight = weight / self.shrink
        self.scale = weight.abs().amax(1).clamp_min(1e-12) / _LARGEST
        self.weight = (weight / self.scale[:, None]).round().to(torch.int8).t()
        self.bias = linear.bias.detach().clone()

    def forward(self, inputs: Tensor) -> Tensor:
        rows = inputs.flatten(0, -2) * self.shrink
        peak = torch.maximum(rows.amax(1, keepdim=True), -rows.amin(1, keepdim=True))
        step = peak.clamp_min(1e-12) / _LARGEST
        product = torch._int_mm(rows.div_(step).round_().to(torch.int8), self.weight).float().mul_(step)
        return torch.addcmul(self.bias, product, self.scale, out=product).unflatten(0, inputs.shape[:-1])


def quantize(layers: nn.Module, run_sample: Callable[[], object]) -> None:
    """Replace the linear layers in place. `run_sample` passes a fixed text through them."""
    linears = {name: each for name, each in layers.named_modules() if isinstance(each, nn.Linear)}
    peaks: dict[nn.Module, Tensor] = {}

    def note(linear: nn.Module, inputs: tuple[Tensor, ...]) -> None:
        peaks[linear] = inputs[0].flatten(0, -2).abs().amax(0)

    for linear in linears.values():
        linear.register_forward_pre_hook(note)
    with torch.no_grad():
        run_sample()
    for name, linear in linears.items():
        layers.set_submodule(name, Int8Linear(linear, peaks[linear]))
