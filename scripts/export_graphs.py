"""Export the small networks' ONNX graphs, which scoring runs. Run it after a change to one of the modules.

python -m scripts.export_graphs
"""

import io
import warnings
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import onnx
import torch
from torch import nn

from argray.models.layers import as_tensors
from argray.tasks.pairs.light import model as light
from argray.tasks.pairs.light.network import LightNetwork
from argray.tasks.pairs.light.question import Question
from argray.tasks.pairs.light.words import words_of
from argray.tasks.pairs.ranker import perceptron, ranker
from argray.tasks.pairs.ranker.features.exchange import NAMES, ExchangeFeatures
from argray.tasks.pairs.ranker.layout import CellLayout
from argray.tasks.pairs.ranker.network import PerceptronNetwork, RankerNetwork
from argray.tasks.pairs.reader import reader
from argray.tasks.pairs.reader.network import ReaderHead
from argray.tasks.pairs.reader.passes import Pass

_WIDTH = 5


def export(module: nn.Module, inputs: Mapping[str, np.ndarray], file: Path) -> None:
    """Trace the module on these inputs. The graph takes its weights as inputs too, and fixes no size."""
    traced = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            module.eval(),
            (as_tensors(inputs), {}),
            traced,  # type: ignore[arg-type]
            dynamo=False,
            opset_version=18,
            export_params=False,
            keep_initializers_as_inputs=True,
            do_constant_folding=False,
            input_names=list(inputs),
            dynamic_axes={name: list(range(array.ndim)) for name, array in inputs.items()},
        )
    model = onnx.load_from_string(traced.getvalue())
    for value in (*model.graph.input, *model.graph.output):
        for dimension in value.type.tensor_type.shape.dim:
            dimension.Clear()
    onnx.save(model, file)
    print(file)


def _ranker_inputs() -> dict[str, np.ndarray]:
    widths = {table: len(names) for table, names in NAMES.items()}
    rows = {"cells": 6, "sentences": 3, "paragraphs": 2}
    shapes = {table: (rows[table], width) for table, width in widths.items()}
    shapes |= {"sentence_vectors": (3, _WIDTH), "paragraph_vectors": (2, 2 * _WIDTH)}
    tables = {name: np.ones(shape, dtype=np.float32) for name, shape in shapes.items()}
    exchange = ExchangeFeatures(**tables | {"cells": np.ones((2, 3, 1))}, paragraph_of=np.arange(3))
    return CellLayout.of([exchange])._asdict() | tables


def main() -> None:
    export(RankerNetwork(NAMES, _WIDTH), _ranker_inputs(), ranker.GRAPH)
    export(PerceptronNetwork(_WIDTH), {"features": np.ones((2, _WIDTH), np.float32)}, perceptron.GRAPH)
    shown = Pass((("a", "b", "c"), ("d", "e")), np.zeros((2, 3)))
    export(ReaderHead(_WIDTH), reader.head_inputs(shown, np.ones((6, _WIDTH), np.float32)), reader.GRAPH)
    words = words_of(Question.between("Trams are free.", "They are not."))
    blank = light.Light({}, np.unique(words.hashes), np.ones((1, _WIDTH)))
    export(LightNetwork(len(blank.vocabulary), _WIDTH), blank.inputs([words] * 2, None), light.GRAPH)


if __name__ == "__main__":
    main()
