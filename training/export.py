"""Writes the network in small integers, in the order in which `crates/badday-claims/src/network` reads it."""

from pathlib import Path

import torch
from network import Network, vocabulary
from torch import Tensor, nn

READER = Path(__file__).parent.parent / "crates/badday-claims/reader"


def floats(*tensors: Tensor) -> bytes:
    return b"".join(tensor.numpy().astype("<f4").tobytes() for tensor in tensors)


def integers(rows: Tensor, largest: int) -> tuple[Tensor, Tensor]:
    scales = rows.abs().amax(1) / largest
    return (rows / scales[:, None]).round().to(torch.int8), scales


def largest_inputs(network: Network, samples: list[Tensor]) -> dict[nn.Module, Tensor]:
    """How large each input of each linear layer gets."""
    largest: dict[nn.Module, Tensor] = {}

    def note(layer: nn.Module, inputs: tuple[Tensor]) -> None:
        seen = inputs[0].abs().flatten(0, -2).amax(0)
        largest[layer] = seen.maximum(largest.get(layer, seen))

    hooks = [layer.register_forward_pre_hook(note) for layer in network.modules() if isinstance(layer, nn.Linear)]
    for tokens in samples:
        network(tokens)
    for hook in hooks:
        hook.remove()
    return largest


def write_pieces() -> None:
    (READER / "pieces.txt").write_text("".join(f"{piece} {score:.2f}\n" for piece, score, _ in vocabulary()))


@torch.no_grad()
def write_weights(network: Network, samples: list[Tensor]) -> None:
    largest = largest_inputs(network, samples)

    def layer_bytes(layer: nn.Module) -> bytes:
        if isinstance(layer, nn.LayerNorm):
            return floats(layer.weight, layer.bias)
        # As SmoothQuant does: an input's size is shared with its weights.
        sizes = (largest[layer].clamp(min=0.1) / layer.weight.abs().amax(0)).sqrt()
        weights, scales = integers(layer.weight * sizes, 63)
        return floats(1 / sizes) + weights.T.numpy().tobytes() + floats(weights.sum(1), scales, layer.bias)

    parts = [layer_bytes(network.norm), layer_bytes(network.labels)]
    for block in network.blocks:
        first, *rest = map(layer_bytes, block.children())
        parts += [first, floats(block.distance_tables(network.distances).transpose(0, 1)), *rest]
    (READER / "layers.bin").write_bytes(b"".join(parts))
    rows = zip(*integers(network.embeddings, 63), strict=True)
    (READER / "embeddings.bin").write_bytes(b"".join(floats(scale) + row.numpy().tobytes() for row, scale in rows))
