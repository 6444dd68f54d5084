"""What one would write without argray: cross-encode each paragraph with each sentence of its parent.

python plain.py DUMP OUT MODEL BACKEND BATCH_SIZE CALIBRATION.json
"""

import sys
from pathlib import Path

import pandas as pd
from peer import load

dump, out, model, backend, batch_size, calibration = sys.argv[1:]
rows = pd.read_json(dump, lines=True, dtype=False)
rows["name"] = rows.parent_id.isna().map({True: "t3_", False: "t1_"}) + rows.id
rows["text"] = rows.body.fillna(rows.selftext)
rows = rows[~rows.text.isin(["[deleted]", "[removed]"])]
sentences = rows.assign(quotation=rows.text.str.split(r'(?<=[.?!])\s+(?=["(]?[A-Z])|\n+')).explode(
    "quotation"
)
replies = rows.assign(reply=rows.text.str.split(r"\n\s*\n")).explode("reply", ignore_index=True)
replies = replies[~replies.reply.str.startswith((">", "&gt;"))].reset_index(names="paragraph")
pairs = replies[["paragraph", "id", "parent_id", "reply"]].merge(
    sentences[["name", "quotation"]], left_on="parent_id", right_on="name"
)
pairs["score"] = load("CrossEncoder", model, backend, Path(calibration)).predict(
    pairs[["reply", "quotation"]].to_numpy().tolist(), batch_size=int(batch_size)
)
pairs.loc[pairs.groupby("paragraph").score.idxmax()].to_parquet(out)
