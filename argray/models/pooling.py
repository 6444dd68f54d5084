"""How a model's tokens become one vector, and what a `sentence-transformers` checkpoint declares of that."""

import json
from pathlib import Path
from typing import Any, NamedTuple

from argray.errors import UserError
from argray.files import digest_files, digest_value
from argray.models.checkpoint import weights_in
from argray.models.tokens import LONGEST_INPUT, Tokenizer

MODULES = "modules.json"
_OF_THE_MODEL, _OF_THE_TOKENS = "config_sentence_transformers.json", "sentence_bert_config.json"
_MODES = {
    "cls": "cls_token",
    "max": "max_tokens",
    "mean": "mean_tokens",
    "mean_sqrt_len_tokens": "mean_sqrt_len_tokens",
    "weightedmean": "weightedmean_tokens",
    "lasttoken": "lasttoken",
}
"""Each mode maps to its switch in older checkpoints. Their vectors are joined in this order."""


class Layer(NamedTuple):
    kind: str
    """The kind is Dense, LayerNorm or Normalize."""
    config: dict[str, Any]
    weights: list[Path]


class Pooling(NamedTuple):
    modes: tuple[str, ...]
    """These are keys of `_MODES`, or `pooler`, or `logits` for a classifier, or `tokens` for no pooling.
    `layers` is like `tokens`, with the states of several layers."""
    skipped: int = 0
    """This many tokens of a prompt are left out of the pooling."""
    layers: tuple[Layer, ...] = ()

    @property
    def name(self) -> str:
        """Return a name for the cache, which differs whenever the pooled vectors may."""
        layers = [(kind, config, digest_files(weights)) for kind, config, weights in self.layers]
        more = [digest_value([self.skipped, layers])] if self.skipped or layers else []
        return "-".join([*self.modes, *more])


class EmbeddingRecipe(NamedTuple):
    """The steps from a text to its vector, apart from the transformer itself."""

    pooling: Pooling
    max_tokens: int = 256
    prompt: str = ""
    lower_case: bool = False
    width: int | None = None
    """Vectors are cut to this many dimensions."""


def _config(file: Path) -> Any:
    return json.loads(file.read_bytes()) if file.is_file() else {}


def _modules(checkpoint: Path) -> list[tuple[str, Path]]:
    """List each module's kind and folder. One from outside `sentence-transformers` keeps its full name."""
    modules = []
    for module in _config(checkpoint / MODULES):
        kind, path = module["type"], Path(module["path"])
        if path.is_absolute() or ".." in path.parts:
            raise ValueError(f"{path} is outside the model's folder")
        known = kind.startswith("sentence_transformers.")
        modules.append((kind.rpartition(".")[2] if known else kind, checkpoint / path))
    return modules


def _read_recipe(checkpoint: Path) -> EmbeddingRecipe:
    modules = _modules(checkpoint)
    kinds = [kind for kind, _ in modules]
    if kinds[:2] != ["Transformer", "Pooling"] or set(kinds[2:]) - {"Dense", "LayerNorm", "Normalize"}:
        raise ValueError(f"argray cannot run the modules {', '.join(kinds)}")
    pooled = json.loads((modules[1][1] / "config.json").read_bytes())
    switched = [mode for mode, switch in _MODES.items() if pooled.get(f"pooling_mode_{switch}")]
    modes = pooled.get("pooling_mode") or switched or "mean"
    modes = (modes,) if isinstance(modes, str) else tuple(modes)
    if unknown := set(modes) - set(_MODES):
        raise ValueError(f"argray has no pooling called {unknown.pop()}")
    layers = [Layer(kind, _config(at / "config.json"), weights_in(at)) for kind, at in modules[2:]]
    if any(kind != "Normalize" and not weights for kind, _, weights in layers):
        raise ValueError("a layer after the pooling has no weights")
    if layers and layers[-1].kind == "Normalize":  # the embedder ends with that anyway
        layers.pop()
    model, tokens = _config(checkpoint / _OF_THE_MODEL), _config(checkpoint / _OF_THE_TOKENS)
    prompt = model["prompts"][name] or "" if (name := model.get("default_prompt_name")) else ""
    skipped = 0
    if prompt and not pooled.get("include_prompt", True):
        (encoding,) = Tokenizer(checkpoint).encode([prompt])
        skipped = len(encoding) - encoding.special_tokens_mask[-1]
    return EmbeddingRecipe(
        Pooling(modes, skipped, tuple(layers)),
        min(tokens.get("max_seq_length") or LONGEST_INPUT, LONGEST_INPUT),
        prompt,
        tokens.get("do_lower_case", False),
        model.get("truncate_dim"),
    )


def declared_recipe(checkpoint: Path) -> EmbeddingRecipe:
    """Read the pooling steps that a `sentence-transformers` checkpoint declares, or refuse them."""
    try:
        return _read_recipe(checkpoint)
    except (ValueError, LookupError, TypeError, AttributeError, FileNotFoundError) as error:
        raise UserError(
            f"{checkpoint / MODULES}: {error}. --pooling mean or cls runs the transformer alone."
        ) from None


def copy_recipe(checkpoint: Path, folder: Path) -> None:
    """Copy the pooling files, with weights as safetensors, since a model folder holds no pickle."""
    from safetensors.torch import save_file

    from argray.models.torch_backend import read_weights

    files = [checkpoint / name for name in (MODULES, _OF_THE_MODEL, _OF_THE_TOKENS)]
    parts = [part for _, part in _modules(checkpoint)[1:]]
    for file in filter(Path.is_file, files + [part / "config.json" for part in parts]):
        copy = folder / file.relative_to(checkpoint)
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(file.read_bytes())
        if file.parent in parts and (weights := weights_in(file.parent)):
            save_file(read_weights(weights), copy.with_name("model.safetensors"))
