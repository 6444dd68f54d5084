"""Skipping most of the last layer, when only the first token's state is read."""

from typing import Any

BERT_LIKE = ("bert", "roberta", "xlm-roberta")


def first_token_only(model: Any) -> None:
    """Make a BERT-like model or a DeBERTa drop every token but the first after its last attention.

    That saves three quarters of a layer. Other architectures are left as they are.
    """
    if model.config.model_type in (*BERT_LIKE, "deberta-v2"):
        after_attention = model.base_model.encoder.layer[-1].attention.output
        after_attention.register_forward_pre_hook(lambda _, states: tuple(state[:, :1] for state in states))
