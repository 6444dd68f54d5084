"""Choosing which weights of a transformer are trained: upper layers, or LoRA adapters on them."""

import copy
from typing import Any, TypeVar

from torch import nn

from argray.errors import UserError

Module = TypeVar("Module", bound=nn.Module)


def _layers(transformer: nn.Module) -> nn.ModuleList:
    return next(module for module in transformer.modules() if isinstance(module, nn.ModuleList))


def freeze(transformer: nn.Module, count: int) -> None:
    """Train only the layers above the lowest `count`, and any pooler."""
    layers = _layers(transformer)
    if count >= len(layers):
        raise UserError(f"--frozen-layers {count}: the encoder has only {len(layers)} layers")
    for name, parameter in transformer.named_parameters():
        parameter.requires_grad_(name.startswith("pooler."))
    layers[count:].requires_grad_(True)


def add_adapters(transformer: Any, rank: int) -> None:
    """Train LoRA adapters in place of the linear layers that are not frozen, and freeze the rest.

    A pooler goes on being trained, since it is part of the head and a checkpoint may lack it.
    """
    from peft import LoraConfig, inject_adapter_in_model

    layers = _layers(transformer)
    targets = [
        name
        for name, module in layers.named_modules()
        if isinstance(module, nn.Linear) and module.weight.requires_grad
    ]
    for name, parameter in transformer.named_parameters():
        parameter.requires_grad_(name.startswith("pooler."))
    inject_adapter_in_model(LoraConfig(r=rank, lora_alpha=2 * rank, target_modules=targets), layers)


def _adapted(network: nn.Module) -> dict[str, Any]:
    """Return the modules that have a LoRA adapter, by name."""
    return {name: module for name, module in network.named_modules() if hasattr(module, "lora_A")}


def merged(network: Module) -> Module:
    """Return the network with any adapters folded into its weights. The one given is left as it is."""
    if _adapted(network):
        network = copy.deepcopy(network)
        for name, adapted in _adapted(network).items():
            adapted.merge()
            network.set_submodule(name, adapted.get_base_layer())
    return network
