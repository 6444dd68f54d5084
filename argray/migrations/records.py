"""Reading the `run.json` and the corpus records of formats 1 and 2 as today's. Nothing is written."""

import itertools
from contextlib import suppress
from typing import Any

from upath import UPath

from argray.corpus.records import key_range
from argray.corpus.store.export import export_names
from argray.corpus.tally import Tally
from argray.errors import UserError
from argray.files import read_json

Json = dict[str, Any]

ADDED_SETTINGS: Json = {
    "score_column": "score",
    "community_column": "community",
    "markup": None,
    "flat": False,
    "start": "builtin",
    "cross_encoder": True,
    "lora_rank": 0,
    "reads": "pairs",
    "source": [],
    "other_comments": False,
    "repeat_argument": True,
    "sigma_learning_rate": None,
    "train_ranker": True,
}
"""For each setting that some release lacked, the value that does what that release did."""
RETIRED_MODELS = {
    "10a68c3868fa323c": "builtin-1",
    "80ad0a12af231464": "builtin-2",
    "dea50f3493ee59f7": "builtin-fast-2",
    "25800f0787b671b3": "builtin-2",
    "ba83e7f54c3f7876": "builtin-fast-2",
    "unrecorded": "builtin-2",
}
"""The built-in models that no longer ship, by the hash that folders recorded: three of pairs, two of
validity and novelty, and the choice of conclusions, of which formats 1 and 2 recorded nothing."""


def _names_and_keys(record: Json, out: UPath, names: tuple[str, ...]) -> Json:
    """Infer what format 1 did not record: the files that a run wrote, and what each table depends on."""
    keys = {"contexts": [*record["settings"], "embedder"]} if record["command"] == "extract" else {}
    exports: list[str] = []
    if record["command"] == "score":
        shared = ["precision", "pooling", *sorted(record["contents"].keys() - {"valnov model"})]
        keys = {"links": [*shared, "doubt"]}
        if "valnov model" in record["contents"]:
            keys["arguments"] = [*shared, "valnov model"]
        # The summary, if there is one, is the only sign that files in export/ are not the user's.
        with suppress(FileNotFoundError, KeyError, TypeError, UserError):
            exports = export_names(read_json(out / "summary.json")["config"]["export"], ["messages", *keys])
    return {"names": ["_work", *names, *keys, *exports], "keys": keys}


def upgraded_record(record: Json, out: UPath, names: tuple[str, ...]) -> Json:
    """Complete a stored `run.json`. `names` are those that its command writes."""
    version = record["format_version"]
    first = record.get("first_format", 1 if record.get("begun_by_first_release") else version)
    record = record | {"settings": ADDED_SETTINGS | record["settings"], "first_format": first}
    record |= _names_and_keys(record, out, names) if version == 1 else {}
    if (key := record.get("keys", {}).get("arguments")) and "conclusion model" not in key:
        record["contents"] = record["contents"] | {"conclusion model": "unrecorded"}
        record["keys"] = record["keys"] | {"arguments": [*key, "conclusion model"]}
    return record


def catalogue_from_rounds(rounds: UPath) -> Json:
    """Build a corpus's catalogue from the records that formats 1 and 2 kept of each added input."""
    files, inputs, counts, found = [], [], [], Json()
    for name in (f"r{number:03}" for number in itertools.count()):
        if not (rounds / f"{name}.json").exists():
            break
        try:
            result, plan = (read_json(rounds / f"{name}{end}.json") for end in ("", ".plan"))
        except (FileNotFoundError, UserError) as error:
            raise UserError(f"{error}. Restore it from a copy, or choose another --out.") from None
        for index, cuts in result["files"].items():
            file = f"{name}-{int(index):05}"
            named = [[*cut, f"{file}-{part:03}"] for part, cut in enumerate(cuts)]
            files.append([file, *key_range(int(index), result["ranges"]), named, True])
        inputs += plan["inputs"]
        counts.append(result["counts"])
        found = {"privacy": result.get("privacy", {})} | found | {"keep": plan.get("keep", [])}
    return found | {
        "additions": len(counts),
        "inputs": inputs,
        "files": files,
        "counts": Tally.total(counts).counts(),
    }
