"""A folder's corpus: which inputs it has taken in, and the shards that it offers."""

from collections.abc import Sequence

from upath import UPath

from argray.corpus.privacy import Privacy
from argray.corpus.read.inputs import InputFile
from argray.corpus.store.additions import Addition, earlier_files, key_range, planned_additions, stamp
from argray.corpus.store.ingestion import CleanStep
from argray.corpus.store.shards import Corpus, Shard, Slice
from argray.corpus.tally import Tally
from argray.errors import UserError
from argray.files import digest_files, read_json, write_json


def added_inputs(files: Sequence[InputFile], out: UPath) -> list[InputFile]:
    """The files that no addition has read. One that was only moved or touched is the same input."""
    left = {str(file.path): file for file in files}
    stored = [old for each in planned_additions(out) for old in read_json(each.plan)["inputs"]]
    for old in sorted(stored, key=lambda old: old["path"] not in left):
        at_place = left.get(old["path"])
        if at_place and stamp(at_place.path) == old["stamp"]:
            del left[old["path"]]
            continue
        alike = (each for each in ([at_place] if at_place else left.values()) if each.size == old["stamp"][0])
        if not (same := next((each for each in alike if digest_files([each.path]) == old["hash"]), None)):
            fate = "has changed" if at_place else "is no longer an input"
            raise UserError(
                f"{out} was made from {old['path']}, which {fate}. Inputs may be added, but results are "
                "never mixed. Choose another --out, or delete that folder."
            )
        del left[str(same.path)]
    return list(left.values())


def finish_addition(current: Addition, steps: Sequence[CleanStep]) -> None:
    plan, done = read_json(current.plan), [read_json(step.marker) for step in steps]
    result = {
        "inputs": [
            {name: old[name] for name in ("path", "format", "read", "hash")} for old in plan["inputs"]
        ],
        "counts": Tally.total(each["counts"] for each in (plan, *done)).counts(),
        "privacy": plan.get("privacy", {}),
        "ranges": plan["ranges"],
        "files": {index: each["slices"] for index, each in enumerate(done) if each["slices"]},
    }
    write_json(current.result, result)


def open_corpus(out: UPath) -> Corpus:
    results = [read_json(each.result) for each in planned_additions(out)]
    shards = []
    for number, result in enumerate(results):
        for index, cuts in result["files"].items():
            file = Addition(out, number).messages(int(index))
            if not file.exists():
                raise UserError(f"{file} is gone. Choose another --out, or delete {out}.")
            earlier = earlier_files(out, results[:number], *key_range(int(index), result["ranges"]))
            shards += [
                Shard(f"{file.stem}-{part:03}", file, earlier, Slice(*cut)) for part, cut in enumerate(cuts)
            ]
    inputs = [each for result in results for each in result["inputs"]]
    privacy = Privacy(**results[0].get("privacy", {})) if results else Privacy()
    return Corpus(Tally.total(result["counts"] for result in results), inputs, shards, privacy)
