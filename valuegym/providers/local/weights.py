"""Loads a model's weights, in the precision that suits the machine."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import huggingface_hub
import torch
import transformers
from torch.nn import functional

BFLOAT16_FROM_PARAMETERS = 10**9  # Smaller models are quick enough in float32, and lose more by rounding.
WIDENED_ROWS = 512  # Allocating a float32 copy of a whole matrix takes longer than multiplying by it.
WIDENED_FROM_TOKENS = 4  # For fewer, widening the weights takes longer than it saves.


def load_model(name: str) -> Any:
    """On a GPU, the model as it is stored. On a CPU, in float32, unless it is large and stored in bfloat16."""
    model: Any = transformers.AutoModelForCausalLM.from_pretrained(name, dtype="auto", trust_remote_code=False)
    if torch.cuda.is_available():
        return model.to("cuda")
    if model.num_parameters() < BFLOAT16_FROM_PARAMETERS or model.dtype != torch.bfloat16:
        return model.float()
    if torch.backends.cpu.get_cpu_capability() != "AVX512":
        model.forward = with_float32_products(model.forward)
    return model


def with_float32_products(forward: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(forward)
    def widening_forward(*args: Any, **kwargs: Any) -> Any:
        with Float32Products():
            return forward(*args, **kwargs)

    return widening_forward


def widened(value: Any) -> Any:
    return value.float() if isinstance(value, torch.Tensor) and value.dtype == torch.bfloat16 else value


def float32_product(inputs: torch.Tensor, weight: torch.Tensor) -> torch.Tensor:
    """As `functional.linear`, with a few of the weight's rows at a time widened into one buffer."""
    tokens = inputs.reshape(-1, inputs.shape[-1]).float()
    outputs, buffer = tokens.new_empty(len(weight), len(tokens)), tokens.new_empty(WIDENED_ROWS, tokens.shape[1])
    for rows, products in zip(torch.split(weight, WIDENED_ROWS), torch.split(outputs, WIDENED_ROWS), strict=True):
        torch.mm(buffer[: len(rows)].copy_(rows), tokens.T, out=products)
    return outputs.T.contiguous().view(*inputs.shape[:-1], len(weight))


def call_in_float32(func: Callable[..., Any], args: Any, kwargs: dict[str, Any]) -> Any:
    """Call a function of torch, with each bfloat16 argument widened only while it is used."""
    if func is functional.embedding:
        return widened(func(*args, **kwargs))
    if func is functional.linear and len(args) == 3:
        outputs = float32_product(args[0], args[1])
        return outputs if args[2] is None else outputs + args[2]
    return func(*map(widened, args), **{key: widened(value) for key, value in kwargs.items()})


class Float32Arithmetic(torch.overrides.TorchFunctionMode):
    """Within this, the calling thread computes everything in float32."""

    def __torch_function__(self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None) -> Any:
        return call_in_float32(func, args, kwargs or {})


class Float32Products(torch.overrides.TorchFunctionMode):
    """Within this, large products are made in float32. Without AVX-512, bfloat16 takes several times as long."""

    def __torch_function__(self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None) -> Any:
        is_large = func is functional.linear and args[0].shape[:-1].numel() >= WIDENED_FROM_TOKENS
        if is_large or func is functional.scaled_dot_product_attention:
            return call_in_float32(func, args, kwargs or {}).to(args[0].dtype)
        return func(*args, **kwargs or {})


def revision_of(name: str) -> str | None:
    """The commit that a hub model was loaded from. A folder has none."""
    if Path(name).is_dir():
        return None
    config = huggingface_hub.try_to_load_from_cache(name, "config.json")
    return Path(config).parent.name if isinstance(config, str) else None
