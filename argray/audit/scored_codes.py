"""What a model answered to a codebook's codes, from a scored folder's `codes/`."""

import numpy as np
import pandas as pd
import pyarrow as pa

from argray.audit.scored import ScoredLinks
from argray.checksums import check_intact
from argray.codebook import Codebook
from argray.corpus.store.scored_folder import SCORE_AGAIN
from argray.corpus.store.tables import table_files
from argray.errors import UserError
from argray.files import read_table


def scored_codes(scored: ScoredLinks, codebook: Codebook) -> dict[str, pd.DataFrame]:
    """Return each link's `answer` and `probability`, in the links' order, for the codes that were scored."""
    check_intact(scored.path, ["codes"], SCORE_AGAIN)
    files, found = table_files(scored.path, "codes"), {}
    for name, code in codebook.items() if files else ():
        columns, rows = ["link_id", "answer", "probability"], [("code", "=", name)]
        if not (table := pa.concat_tables(read_table(file, columns, rows) for file in files)):
            continue
        said = table.to_pandas().drop_duplicates("link_id").set_index("link_id").reindex(scored.links.index)
        if missing := int(said.answer.isna().sum()):
            raise UserError(f"{scored.path}: codes/ has no {name} for {missing:,} links. {SCORE_AGAIN}")
        if others := sorted(set(said.answer.unique()) - code.answers.keys()):
            raise UserError(
                f"{scored.path} was scored with another codebook: its {name} has the answer {others[0]!r}, "
                f"and this one's are {', '.join(code.answers)}. Give that codebook, or rename the code."
            )
        found[name] = said.assign(answer=pd.Categorical(said.answer, list(code.answers)))
    return found


def code_probabilities(said: pd.DataFrame) -> np.ndarray:
    """Spread what each answer's probability leaves over the others. Any guess keeps the shares unbiased."""
    chosen = np.eye(len(said.answer.cat.categories))[said.answer.cat.codes]
    probability = said.probability.to_numpy(float)[:, None]
    return chosen * probability + (1 - chosen) * (1 - probability) / (chosen.shape[1] - 1)
