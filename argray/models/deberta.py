"""DeBERTa's attention, with the same result as in `transformers` and less work.

That projects every distance for each batch, copies the result for each row, and gathers a score for each
pair of tokens. Here a token is scored against the distances that occur, and shifting each row lines them up.
B counts rows, A attention heads, and L tokens.
"""

import functools
from typing import Any

import torch
from torch import Tensor


def _shifted(scores_AB_L2L: Tensor) -> Tensor:
    """Return the square whose entry (i, j) is the given entry (i, L - 1 - i + j)."""
    count, length, _ = scores_AB_L2L.shape
    flat = scores_AB_L2L.flatten(1)[:, length - 1 : length * 2 * length - 1]
    return flat.reshape(count, length, 2 * length - 1)[:, :, :length]


def _attend(
    own: Any, states: Tensor, mask: Tensor, *_: Any, relative_pos: Tensor, rel_embeddings: Tensor, **__: Any
) -> tuple[Tensor, None]:
    rows, length, _width = states.shape
    heads, size = own.num_attention_heads, own.attention_head_size
    backwards = relative_pos[0, :, 0]  # the bucket of each distance from 0 to L - 1
    distances = torch.cat([backwards.flip(0), -backwards[1:], backwards[:1]])

    def by_head(values: Tensor) -> Tensor:
        return values.reshape(-1, heads, size).transpose(0, 1)

    def of_distances(projection: Any, buckets: Tensor) -> Tensor:
        places = (buckets + own.pos_ebd_size).clamp(0, 2 * own.pos_ebd_size - 1)
        if torch.onnx.is_in_onnx_export():  # the whole table is a constant there
            return by_head(projection(rel_embeddings)).index_select(1, places)
        return by_head(projection(own.pos_dropout(rel_embeddings)[places]))

    def against(tokens: Tensor, table: Tensor) -> Tensor:
        return _shifted((tokens @ table.transpose(1, 2)).reshape(-1, length, 2 * length))

    scale = (3 * size) ** -0.5
    queries = by_head(own.query_proj(states) * scale).contiguous()
    keys, values = by_head(own.key_proj(states)).contiguous(), by_head(own.value_proj(states))
    scores = queries.reshape(-1, length, size) @ keys.reshape(-1, length, size).transpose(1, 2)
    scores = scores + against(queries, of_distances(own.key_proj, distances))
    scores = scores + against(keys, of_distances(own.query_proj, -distances) * scale).transpose(1, 2)
    if not torch.onnx.is_in_onnx_export():  # an exported model is given no padding
        padding = (mask[:, 0, :1] == 0) * scores.new_tensor(-1e4)
        scores = scores + padding.repeat(heads, 1, 1)
    mixed = own.dropout(scores.softmax(2)) @ values.reshape(-1, length, size)
    return mixed.reshape(heads, -1, size).transpose(0, 1).reshape(rows, length, heads * size), None


def quicken_attention(model: Any) -> None:
    """Replace the attention of a model that is built like DeBERTa v3. Others are left as they are."""
    config = model.config
    if config.model_type != "deberta-v2" or not getattr(config, "share_att_key", False):
        return
    if config.relative_attention and set(config.pos_att_type or ()) == {"c2p", "p2c"}:
        for layer in model.base_model.encoder.layer:
            layer.attention.self.forward = functools.partial(_attend, layer.attention.self)
