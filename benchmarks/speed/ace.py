"""Argument-context extraction, against one embedder call for each argument and for each of its blocks."""

from sentence_transformers import SentenceTransformer

from argray.ace.embed import Embedder
from argray.ace.extract import cut_into_blocks, extract
from argray.ace.settings import AceSettings
from argray.files import locate
from argray.models.settings import InferenceSettings
from argray.tasks.pairs.data.reading import read_rows
from argray.tasks.pairs.data.rows import FiveWay
from argray.tasks.pairs.linker import five_way_arguments
from benchmarks.speed.race import Track, timed


def ace(track: Track) -> None:
    rows = [
        row for row in read_rows(locate(track.data / "cmv-pairs/dev.jsonl.gz")) if isinstance(row, FiveWay)
    ]
    rows = sorted(rows, key=lambda row: row.thread)[: int(40 * track.scale)]  # as a shard has them
    arguments = [
        (each.text, each.context) for row in rows for each in dict.fromkeys(sum(five_way_arguments(row), ()))
    ]
    settings = AceSettings()
    ours = Embedder(settings, InferenceSettings())
    theirs = SentenceTransformer(str(ours.encoder.checkpoint))

    def one_by_one(some: list[tuple[str, str]]) -> None:
        for argument, context in some:
            (blocks,) = cut_into_blocks(ours.tokenizer, [context], settings.block_tokens)
            vector = theirs.encode(argument)
            sorted(vector @ theirs.encode(blocks.text(block)) for block in range(len(blocks.spans)))

    one_by_one(arguments[:2])
    print(f"  {len(arguments)} arguments in {len({context for _, context in arguments})} distinct contexts")
    rivals = {
        "argray": timed(extract, ours, arguments, settings.block_tokens),
        "A call for each text": timed(one_by_one, arguments),
    }
    track.race(len(arguments), "arguments", rivals)
