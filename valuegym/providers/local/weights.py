"""Loads a model's weights, in the precision that suits the machine."""

import contextlib
import functools
import math
import os
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import huggingface_hub
import scipy.linalg
import torch
import transformers

INT8_FROM_PARAMETERS = 10**9  # Smaller models are quick enough in float32, and lose more by rounding.
BAND_ELEMENTS = 2**20
ROTATION_SIZE = 128
WEIGHT_LIMIT = 127
INPUT_LIMIT = 63  # Without VNNI, products are summed in pairs in 16 bits, which inputs of 8 bits would overflow.


@functools.cache
def rotation(size: int) -> torch.Tensor:
    """An orthogonal matrix that spreads each coordinate evenly over all of them."""
    return torch.tensor(scipy.linalg.hadamard(size), dtype=torch.float32) / math.sqrt(size)


def rotate(rows: torch.Tensor) -> torch.Tensor:
    """Rotate each row, block by block. The product of two rows stays the same."""
    size = math.gcd(rows.shape[-1], ROTATION_SIZE)
    return (rows.float().reshape(-1, size) @ rotation(size)).view(rows.shape)


def row_steps(rows: torch.Tensor, limit: int) -> torch.Tensor:
    """For each row, the unit in which its largest magnitude is `limit`."""
    return rows.abs().amax(dim=-1, keepdim=True).clamp_min(1e-12) / limit


def bands(weight: torch.Tensor) -> tuple[torch.Tensor, ...]:
    """A matrix, a few rows at a time. Allocating a float32 copy of the whole takes longer than the arithmetic."""
    return weight.tensor_split(math.ceil(weight.numel() / BAND_ELEMENTS))


def pack(weight: torch.Tensor) -> Any:
    """A weight matrix, rotated and rounded, in FBGEMM's layout."""
    integers, steps = [], []
    for rows in bands(weight):
        rotated = rotate(rows)
        step = row_steps(rotated, WEIGHT_LIMIT)
        integers.append(rotated.div_(step).round_().to(torch.int8))
        steps.append(step.flatten())
    zeros = torch.zeros(len(weight), dtype=torch.long)
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # torch deprecates quantised tensors.
        quantised = torch._make_per_channel_quantized_tensor(torch.cat(integers), torch.cat(steps).double(), zeros, 0)
    return torch.ops.quantized.linear_prepack(quantised, None)


class Int8Linear(torch.nn.Module):
    """A linear layer that multiplies integers, on torch's FBGEMM kernels.

    A few inputs of a language model are so large that the rest would round to zero, so inputs and weights are rotated
    first. Each token has its own scale, so that no request's rounding depends on another's.
    """

    def __init__(self, linear: torch.nn.Linear) -> None:
        super().__init__()
        self.is_exact = False
        self.bias = linear.bias
        self.weight = linear.weight.data  # Not a parameter, so it stays as stored, mapped from its file.
        self._packed = pack(self.weight)

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        outputs = self._exact_product(inputs) if self.is_exact else self._rounded_product(inputs)
        return outputs if self.bias is None else outputs.add_(self.bias)

    def _exact_product(self, inputs: torch.Tensor) -> torch.Tensor:
        return torch.cat([inputs.float() @ rows.float().T for rows in bands(self.weight)], dim=-1)

    def _rounded_product(self, inputs: torch.Tensor) -> torch.Tensor:
        rotated = rotate(inputs)
        steps = row_steps(rotated, INPUT_LIMIT)
        multiply = torch.ops.quantized.linear_with_input_q_dq_qweight_dq_output_fp32
        outputs: torch.Tensor = multiply(rotated.div_(steps), 1.0, INPUT_LIMIT + 1, self._packed)
        return outputs.mul_(steps)


def load_model(name: str) -> Any:
    """On a GPU, the model as it is stored. On a CPU, in float32, with int8 linear layers if it is large."""
    model: Any = transformers.AutoModelForCausalLM.from_pretrained(name, dtype="auto", trust_remote_code=False)
    if torch.cuda.is_available():
        return model.to("cuda")
    if model.num_parameters() >= INT8_FROM_PARAMETERS and has_int8_kernels():
        quantise(model)
    return model.float()


def has_int8_kernels() -> bool:
    if not hasattr(torch, "_make_per_channel_quantized_tensor"):
        return False
    return torch.backends.quantized.engine in ("x86", "fbgemm")


def quantise(model: Any) -> None:
    for path, module in list(model.named_modules()):
        if type(module) is torch.nn.Linear:
            model.set_submodule(path, Int8Linear(module))


def int8_layers(model: Any) -> list[Int8Linear]:
    return [module for module in model.modules() if isinstance(module, Int8Linear)]


@contextlib.contextmanager
def unquantised(model: Any) -> Iterator[None]:
    """Within this, the model computes from its weights as they are stored."""
    layers = int8_layers(model)
    for layer in layers:
        layer.is_exact = True
    try:
        yield
    finally:
        for layer in layers:
            layer.is_exact = False


def revision_of(name: str) -> str | None:
    """The commit that a hub model was loaded from. A folder has none."""
    if Path(name).is_dir():
        return None
    config = huggingface_hub.try_to_load_from_cache(name, "config.json")
    return Path(config).parent.name if isinstance(config, str) else None


def cache_capacity(model: Any) -> int:
    """About how many tokens' keys and values fit in a quarter of the machine's memory, or half of a GPU's free."""
    if model.device.type == "cuda":
        memory = torch.cuda.mem_get_info(model.device)[0] // 2
    else:
        memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 4
    config = model.config.get_text_config()
    heads = getattr(config, "num_attention_heads", 1)
    head_size = getattr(config, "head_dim", None) or config.hidden_size // heads
    width = (getattr(config, "num_key_value_heads", None) or heads) * head_size
    return int(memory // (2 * config.num_hidden_layers * width * model.dtype.itemsize))
