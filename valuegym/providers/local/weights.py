"""Loads a model's weights, in the precision that suits the machine."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import huggingface_hub
import torch
import transformers

BFLOAT16_FROM_PARAMETERS = 10**9  # Smaller models are quick enough in float32, and lose more by rounding.
WIDENED_ROWS = 512  # Allocating a float32 copy of a whole matrix takes longer than multiplying by it.


def load_model(name: str) -> Any:
    """On a GPU, the model as it is stored. On a CPU, in float32, unless it is large and bfloat16 is quick there."""
    model: Any = transformers.AutoModelForCausalLM.from_pretrained(name, dtype="auto", trust_remote_code=False)
    if torch.cuda.is_available():
        return model.to("cuda")
    is_large = model.num_parameters() >= BFLOAT16_FROM_PARAMETERS
    # Without AVX-512, torch reads a prompt several times slower in bfloat16 than in float32.
    if is_large and model.dtype == torch.bfloat16 and torch.backends.cpu.get_cpu_capability() == "AVX512":
        return model
    return model.float()


def widened(value: Any) -> Any:
    return value.float() if isinstance(value, torch.Tensor) and value.dtype == torch.bfloat16 else value


class Float32Arithmetic(torch.overrides.TorchFunctionMode):
    """Within this, the calling thread computes in float32, and widens each bfloat16 weight only while it is used."""

    def __torch_function__(self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func is torch.nn.functional.embedding:
            return widened(func(*args, **kwargs or {}))
        if func is torch.nn.functional.linear and len(args) == 3:
            inputs, weight, bias = args
            outputs = torch.cat([func(inputs.float(), rows.float()) for rows in weight.split(WIDENED_ROWS)], dim=-1)
            return outputs if bias is None else outputs + bias
        return func(*map(widened, args), **{key: widened(value) for key, value in (kwargs or {}).items()})


def revision_of(name: str) -> str | None:
    """The commit that a hub model was loaded from. A folder has none."""
    if Path(name).is_dir():
        return None
    config = huggingface_hub.try_to_load_from_cache(name, "config.json")
    return Path(config).parent.name if isinstance(config, str) else None
