"""The tables and claims of Shi et al. (2022), on argument pairs."""

from collections.abc import Sequence
from typing import Any

from argray.papers.paper import CHARACTERS_A_TOKEN, Claim, Paper, Row
from argray.tasks.pairs.settings import TrainPairsConfig

_ACE = {"contrastive": False, "hard_samples": False}
_NO_LOSS = {"contrastive": False}
_HARD, _CONTRASTIVE = "ACE + hard samples", "ACE + contrastive loss"
_NOISES = {
    "least similar blocks": (["least-similar@1"], 74.61, 76.10),
    "word noise": (["swap@0.3", "crop@0.3", "delete@0.3"], 80.21, 81.17),
    "keyboard errors": (["keyboard@0.3"], 78.19, 78.53),
}
"""Each noise's conditions, and the paper's P@1 without and with the contrastive loss."""
_BLOCK_FILL = 0.7
"""A block holds about this share of the tokens that it may, since cuts fall at punctuation."""


def _rows(config: TrainPairsConfig) -> list[Row]:
    grids, full = config.built_in_space(), (82.17, 89.60)
    rows = [
        Row("ablation", "Random", None, (20.00, 45.67)),
        Row("ablation", "No context", _ACE | {"selection": "none"}, (63.54, 77.82)),
        Row("ablation", "Least similar blocks", _ACE | {"selection": "least"}, (69.14, 81.40)),
        Row("ablation", "Random blocks", _ACE | {"selection": "random"}, (73.60, 84.15)),
        Row("ablation", "ACE", _ACE, (75.35, 85.34)),
        Row("ablation", _CONTRASTIVE, {"hard_samples": False}, (80.01, 88.35)),
        Row("ablation", _HARD, _NO_LOSS, (80.62, 88.75)),
        Row("ablation", "All", {}, full),
    ]
    for noise, (conditions, without, with_loss) in _NOISES.items():
        rows.append(Row("noise", f"{_HARD}, {noise}", _NO_LOSS, [without], conditions))
        rows.append(Row("noise", f"All, {noise}", {}, [with_loss], conditions))
    for tau in grids["temperature"]:
        rows.append(Row("temperature", f"Temperature {tau}", {"temperature": tau}, full * (tau == 0.05)))
    for count, tokens in grids["blocks,block_tokens"]:
        shape = {"blocks": count, "block_tokens": tokens}
        rows.append(Row("blocks", f"Blocks {count} × {tokens}", shape, full * ((count, tokens) == (6, 42))))
    return rows


def _tokens(config: TrainPairsConfig, rows: Sequence[Any]) -> float:
    room = (config.selection != "none") * config.blocks * config.block_tokens * _BLOCK_FILL

    def side(argument: str, context: str) -> float:
        return len(argument) / CHARACTERS_A_TOKEN + min(room, len(context) / CHARACTERS_A_TOKEN)

    return sum(
        min(config.max_tokens, side(row.quotation, row.quotation_context) + side(one.reply, one.context))
        * ((4 if number == row.answer else 2) if config.hard_samples else 1)
        for row in rows
        for number, one in enumerate(row.candidates)
    )


PAPER = Paper(
    citation="Shi et al., 2022",
    data="five-way",
    file_stem="{}",
    sizes=(11_565, 1_481),
    metrics=("p_at_1", "mrr"),
    captions={
        "ablation": "The parts of the method",
        "noise": "Noise in the test data",
        "temperature": "The full method, by the temperature of the contrastive loss",
        "blocks": "The full method, by the number of blocks and their most tokens",
    },
    rows=_rows,
    claims=[
        Claim("Context helps", "ACE", "No context"),
        Claim("Similar blocks beat random ones", "ACE", "Random blocks"),
        Claim("Similar blocks beat the least similar", "ACE", "Least similar blocks"),
        Claim("The contrastive loss helps", _CONTRASTIVE, "ACE"),
        Claim("Hard samples help", _HARD, "ACE"),
        Claim("Both together help", "All", "ACE"),
        Claim("The contrastive loss adds to hard samples", "All", _HARD),
        *(Claim(f"The contrastive loss helps under {n}", f"All, {n}", f"{_HARD}, {n}") for n in _NOISES),
    ],
    departures=[
        "Replies are shuffled and a tie gets its expected value. In the authors' code it goes to the "
        "true reply, so a constant model scores 100%.",
        "An input that is too long loses its least similar blocks. The paper cuts its end, and so may "
        "lose the reply.",
        "The costs of a cut between blocks are those of the authors' code, since the paper gives none.",
        "The blocks and the temperature are those of the paper's analysis. Its set-up section has others.",
        "Dev data shares no thread with the training data. The paper's is a random tenth of it.",
        "Noise is added to the test data alone, in 30% of the words, without nlpaug's limit of ten "
        "changes. Word noise is the mean of swapping, cropping and deleting.",
    ],
    tokens=_tokens,
    pictures={
        "without the contrastive loss": (_HARD, "ACE"),
        "with the contrastive loss": ("All", _CONTRASTIVE),
    },
)
