"""Forward passes that continue several sequences at once, each from its own key-value cache."""

import copy
import inspect
from typing import Any, NamedTuple

import torch
import transformers
from transformers.integrations.sdpa_attention import sdpa_attention_forward

ATTENTION = "valuegym_shared"
GROWTH = 256  # Spare positions in a cache, so that it is not copied for every token.


class AttentionCache:
    """The keys and values of one sequence. Positions can be written again, so a pass that failed can be repeated."""

    def __init__(self) -> None:
        self._layers: dict[int, tuple[torch.Tensor, torch.Tensor]] = {}

    def write(
        self, layer: int, start: int, keys: torch.Tensor, values: torch.Tensor
    ) -> tuple[torch.Tensor, torch.Tensor]:
        """Store one layer's keys and values from position `start`, and return all of them up to their end."""
        end = start + keys.shape[2]
        all_keys, all_values = self._layers.get(layer, (keys[:, :, :0], values[:, :, :0]))
        if all_keys.shape[2] < end:
            padding = (0, 0, 0, end + GROWTH - all_keys.shape[2])
            all_keys = torch.nn.functional.pad(all_keys, padding).contiguous()
            all_values = torch.nn.functional.pad(all_values, padding).contiguous()
            self._layers[layer] = all_keys, all_values
        all_keys[:, :, start:end] = keys
        all_values[:, :, start:end] = values
        return all_keys[:, :, :end], all_values[:, :, :end]

    def prefix(self, length: int) -> "AttentionCache":
        result = AttentionCache()
        for layer, (keys, values) in self._layers.items():
            result.write(layer, 0, keys[:, :, :length], values[:, :, :length])
        return result


class TrialCache(AttentionCache):
    """A cache that notes which layers write to it."""

    def __init__(self) -> None:
        super().__init__()
        self.writers: list[int] = []

    def write(
        self, layer: int, start: int, keys: torch.Tensor, values: torch.Tensor
    ) -> tuple[torch.Tensor, torch.Tensor]:
        self.writers.append(layer)
        return super().write(layer, start, keys, values)


class Stretch(NamedTuple):
    """Tokens to read, which follow the first `start` positions of `cache`. The last `guessed` may prove wrong."""

    tokens: list[int]
    start: int
    cache: Any
    guessed: int = 0


def attend(query: torch.Tensor, keys: torch.Tensor, values: torch.Tensor, scale: float | None) -> torch.Tensor:
    """Causal attention of a sequence's last positions. Shapes are (1, heads, positions, size)."""
    _, heads, count, size = query.shape
    _, key_heads, length, _ = keys.shape
    mask = None
    if count > 1:
        mask = query.new_full((count, length), -torch.inf).triu(length - count + 1).repeat(heads // key_heads, 1)
    # Heads that share keys are stacked as if they were more positions, so the keys are read once and never copied.
    stacked = query.reshape(1, key_heads, -1, size)
    output = torch.nn.functional.scaled_dot_product_attention(stacked, keys, values, mask, scale=scale)
    return output.reshape(1, heads, count, -1)


def shared_attention(
    module: Any,
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    attention_mask: torch.Tensor | None,
    stretches: list[Stretch] | None = None,
    **options: Any,
) -> tuple[torch.Tensor, None]:
    """transformers' attention function for stretches laid end to end. Each attends to its own sequence alone."""
    if stretches is None:
        return sdpa_attention_forward(module, query, key, value, attention_mask, **options)
    counts = [len(stretch.tokens) for stretch in stretches]
    parts = [torch.split(states, counts, dim=2) for states in (query, key, value)]
    outputs = []
    for stretch, own_query, own_key, own_value in zip(stretches, *parts, strict=True):
        keys, values = stretch.cache.write(module.layer_idx, stretch.start, own_key, own_value)
        outputs.append(attend(own_query, keys, values, options.get("scaling")))
    return torch.cat(outputs, dim=2).transpose(1, 2).contiguous(), None


class SharedPasses:
    """Reads many sequences in one pass. Everything but attention is done once for all, with no padding."""

    is_shared = True

    def __init__(self, model: Any) -> None:
        self._model = model
        transformers.AttentionInterface.register(ATTENTION, shared_attention)
        model.set_attn_implementation(ATTENTION)

    def new_cache(self) -> AttentionCache:
        return AttentionCache()

    def copy_cache(self, cache: AttentionCache, length: int) -> AttentionCache:
        return cache.prefix(length)

    def read(self, stretches: list[Stretch]) -> list[torch.Tensor]:
        """For each stretch, the logits that follow its last sure token and each guessed one."""
        tokens: list[int] = []
        positions: list[int] = []
        wanted: list[int] = []
        for stretch in stretches:
            tokens += stretch.tokens
            positions += range(stretch.start, stretch.start + len(stretch.tokens))
            wanted += range(len(tokens) - stretch.guessed - 1, len(tokens))
        device = self._model.device
        logits: torch.Tensor = self._model(
            torch.tensor([tokens], device=device),
            position_ids=torch.tensor([positions], device=device),
            logits_to_keep=torch.tensor(wanted, device=device),
            use_cache=False,
            stretches=stretches,
        ).logits
        return list(torch.split(logits[0].float().cpu(), [stretch.guessed + 1 for stretch in stretches]))


class SinglePasses:
    """Reads one sequence in a pass, with the model's own attention and cache. It suits any architecture."""

    is_shared = False

    def __init__(self, model: Any) -> None:
        self._model = model
        # transformers renamed this argument, and the matching output field, partway through version 5.
        self._cache_name = "cache" if "cache" in inspect.signature(model.forward).parameters else "past_key_values"

    def new_cache(self) -> dict[str, Any]:
        return {}  # The model makes its cache in the first pass.

    def copy_cache(self, cache: dict[str, Any], length: int) -> dict[str, Any]:
        """A copy of the whole. Sliding-window and recurrent layers cannot be wound back to a shorter `length`."""
        return copy.deepcopy(cache)

    def read(self, stretches: list[Stretch]) -> list[torch.Tensor]:
        (stretch,) = stretches
        tokens = torch.tensor([stretch.tokens], device=self._model.device)
        output = self._model(tokens, use_cache=True, logits_to_keep=1, **stretch.cache)
        stretch.cache[self._cache_name] = output[self._cache_name]
        return [output.logits[0, -1:].float().cpu()]


def has_plain_attention(model: Any) -> bool:
    """Whether the model declares that its tokens meet only in causal attention, of a kind that can be replaced."""
    config = model.config.get_text_config()
    # Where transformers does not choose SDPA, attention has something that SDPA lacks, such as sinks.
    if not model.is_backend_compatible() or config._attn_implementation != "sdpa":
        return False
    # These position encodings change with the longest sequence in the pass.
    if (getattr(config, "rope_parameters", None) or {}).get("rope_type") in ("dynamic", "longrope"):
        return False
    return all(type(layer) is transformers.DynamicLayer for layer in transformers.DynamicCache(config=config).layers)


@torch.inference_mode()
def attends_once_in_each_layer(passes: SharedPasses, layers: int) -> bool:
    """Whether a trial pass fills the cache as we assume. A layer that attends twice would overwrite its own values."""
    cache = TrialCache()
    try:
        passes.read([Stretch([0], 0, cache)])
    except (AttributeError, RuntimeError, TypeError):
        return False
    return cache.writers == list(range(layers))


def choose_passes(model: Any) -> SharedPasses | SinglePasses:
    """Shared passes, if they give what the model itself would."""
    if has_plain_attention(model):
        shared = SharedPasses(model)
        if attends_once_in_each_layer(shared, model.config.get_text_config().num_hidden_layers):
            return shared
        model.set_attn_implementation("sdpa")
    return SinglePasses(model)
