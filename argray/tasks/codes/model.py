"""Opening a codes model, and answering its codebook for links or for a caller's texts."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from argray.codebook import Codebook
from argray.corpus.text.python_values import Texts, text_rows
from argray.models.loaded_model import LoadedModel
from argray.models.loader import Model
from argray.models.settings import InferenceSettings
from argray.models.tokens import Pair
from argray.models.weights import load_arrays
from argray.tasks.codes.features import FeatureEncoder
from argray.tasks.codes.heads import HEADS_FILE, Calibration
from argray.tasks.pairs.model import ENCODER_FOLDER

_AT_ONCE = 1024


@dataclass
class CodesClassifier:
    codes: Codebook
    encoder: FeatureEncoder
    heads: dict[str, np.ndarray]

    def __call__(self, pairs: Sequence[Pair]) -> pd.DataFrame:
        """Return `code`, `answer` and `probability` for each pair and code, indexed by the pair's number."""
        heads, logits = self.heads, np.empty((len(pairs), len(self.heads["bias"])))
        order = np.argsort([len(quotation) + len(reply) for quotation, reply in pairs])  # it fills batches
        for rows in np.split(order, range(_AT_ONCE, len(order), _AT_ONCE)):
            features = self.encoder.features([pairs[row] for row in rows])
            logits[rows] = (features - heads["centre"]) @ heads["weights"] + heads["bias"]
        said = Calibration(*(heads[name] for name in Calibration._fields))(self.codes, logits)
        tables = [
            pd.DataFrame({"code": name, "answer": np.array([*code.answers])[chosen], "probability": sure})
            for (name, code), (chosen, sure) in zip(self.codes.items(), said, strict=True)
        ]
        return pd.concat(tables).sort_index(kind="stable")

    def score_links(self, links: pa.Table) -> pa.Table:
        rows = links.select(["quotation", "reply"]).to_pylist()
        said = self([(row["quotation"] or "", row["reply"]) for row in rows])
        link_id, thread_id = links.select(["id", "thread_id"]).take(said.index.to_numpy(np.int64)).columns
        return pa.table([link_id, *(said[name].tolist() for name in said), thread_id], CodesModel.schema)


class CodesPredictor(LoadedModel[CodesClassifier]):
    """What `argray.load` returns for a codes model."""

    @property
    def codebook(self) -> dict[str, dict[str, Any]]:
        """The question and the answers of each code that the model was trained on."""
        return self._opened.codes.as_dict()

    def code(self, quotation: Texts, reply: Texts) -> pd.DataFrame:
        """Answer the codebook for a paragraph and the passage that it answers, or for sequences of them.

        The result has `code`, `answer` and `probability`, in a row for each code under the pair's index.
        """
        texts, index = text_rows(reply=reply, quotation=quotation)
        said = self._opened([(quotation, reply) for reply, quotation in texts])
        return said.set_axis(index[said.index])


class CodesModel(Model):
    task = "codes"
    schema = pa.schema(
        {
            **dict.fromkeys(("link_id", "code", "answer"), pa.string()),
            "probability": pa.float64(),
            "thread_id": pa.string(),
        }
    )

    def codebooks(self) -> tuple[Codebook, Codebook]:
        """Return the codebook that the labels followed, and those of its codes that were trained."""
        manifest = self.manifest()
        whole = Codebook.from_dict(manifest["codebook"]["codes"])
        return whole, Codebook({name: whole[name] for name in manifest["trained_codes"]})

    def provenance(self, settings: Any) -> dict[str, Any]:
        manifest = self.manifest()
        return super().provenance(settings) | {name: manifest[name] for name in ("codebook", "labellers")}

    def open(self, runtime: InferenceSettings, caching: bool = False) -> CodesClassifier:
        folder, manifest = self.files()
        encoder = FeatureEncoder(folder / ENCODER_FOLDER, runtime, manifest["max_tokens"])
        return CodesClassifier(self.codebooks()[1], encoder, load_arrays(folder / HEADS_FILE))

    def predictor(self, runtime: InferenceSettings) -> CodesPredictor:
        predictor = CodesPredictor(self, runtime)
        predictor.code("Yes.", "No.")  # a broken part shows now
        return predictor


MODEL = CodesModel
