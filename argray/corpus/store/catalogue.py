"""A folder's corpus: which inputs it has taken in, and the shards that it offers."""

from collections.abc import Sequence

from upath import UPath

from argray.corpus.messages import SCHEMA
from argray.corpus.privacy import Privacy
from argray.corpus.read.formats import OwnMessages
from argray.corpus.read.inputs import InputFile
from argray.corpus.settings import ReadSettings
from argray.corpus.store.additions import Addition, Json, earlier_files, key_range, planned_additions, stamp
from argray.corpus.store.ingestion import CleanStep
from argray.corpus.store.revision import revise, was_revised_from
from argray.corpus.store.shards import Corpus, Shard, Slice
from argray.corpus.tally import Tally
from argray.errors import UserError
from argray.files import digest_files, read_json, write_json

_ABOUT_AN_INPUT = ("path", "format", "markup", "columns", "read", "hash")


def _same_input(old: Json, left: dict[str, InputFile]) -> InputFile | None:
    """One that was only moved or touched is the same, and so are argray's own messages with more columns."""
    at_place = left.get(old["path"])
    if at_place and stamp(at_place.path) == old["stamp"]:
        return at_place
    for each in [at_place] if at_place else left.values():
        if each.size == old["stamp"][0] and digest_files([each.path]) == old["hash"]:
            return each
        if each.format == OwnMessages.name and was_revised_from(each.path, old["hash"]):
            return each
    return None


def added_inputs(files: Sequence[InputFile], out: UPath, settings: ReadSettings) -> list[InputFile]:
    """The files that no addition has read."""
    left = {str(file.path): file for file in files}
    stored = [old for each in planned_additions(out) for old in read_json(each.plan)["inputs"]]
    for old in sorted(stored, key=lambda old: old["path"] not in left):
        same = _same_input(old, left)
        if not same or settings.own_to(same.path) != old.get("settings", {}):
            fate = "has changed" if old["path"] in left else "is no longer an input"
            fate = "now has other --per-file settings" if same else fate
            raise UserError(
                f"{out} was made from {old['path']}, which {fate}. Inputs may be added, but results are "
                "never mixed. Choose another --out, or delete that folder."
            )
        del left[str(same.path)]
    return list(left.values())


def finish_addition(current: Addition, steps: Sequence[CleanStep]) -> None:
    plan, done = read_json(current.plan), [read_json(step.marker) for step in steps]
    for step, each in zip(steps, done, strict=True):
        for path in step.earlier if each.get("deltas") else ():
            revise(path, plan.get("keep", ()), each["deltas"])
    result = {
        "inputs": [{name: old[name] for name in _ABOUT_AN_INPUT if name in old} for old in plan["inputs"]],
        "counts": Tally.total(each["counts"] for each in (plan, *done)).counts(),
        "privacy": plan.get("privacy", {}),
        "ranges": plan["ranges"],
        "files": {index: each["slices"] for index, each in enumerate(done) if each["slices"]},
        "awards": {thread: given for each in done for thread, given in each.get("awards", {}).items()},
        "columns": SCHEMA.names + plan["keep"] if "keep" in plan else None,
    }
    write_json(current.result, result)


def align_columns(out: UPath) -> None:
    """Give all files of `messages/` the same columns, since pandas takes those of whichever comes first."""
    additions = planned_additions(out)
    keep = read_json(additions[-1].plan).get("keep", []) if additions else []
    for addition in additions:
        result = read_json(addition.result)
        if result.get("columns") != SCHEMA.names + keep:
            for index in result["files"]:
                revise(addition.messages(int(index)), keep, {})
            write_json(addition.result, result | {"columns": SCHEMA.names + keep})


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
