"""The memory that reading a Telegram export takes, when it is one JSON document of a given size.

    python -m benchmarks.large_document ../shared/data/aita/RC_aita.zst --gigabytes 1

The export is made from the given comments, in Telegram Desktop's layout. It is read, its threads are found
and the first range of them is cleaned, all in this process. `ingest` does the same, with Ray for the ranges.
"""

import argparse
import json
import random
import resource
import tempfile
import time
from itertools import cycle
from pathlib import Path

from argray.corpus.read.inputs import find_inputs, pseudonyms_for
from argray.corpus.read.json_files import read_json_lines
from argray.corpus.settings import CorpusSettings
from argray.corpus.store.catalogue import Catalogue
from argray.corpus.store.ingestion import Addition
from argray.corpus.store.reading import ReadStep
from argray.files import locate

USERS = 5000


def write_export(source: str, path: Path, size: int) -> None:
    texts = [comment["body"] for _, comment in read_json_lines(locate(source))]
    chance = random.Random(0)
    with path.open("w", encoding="utf-8") as file:
        file.write('{"name": "Town", "type": "public_supergroup", "id": 1, "messages": [\n')
        for number, text in enumerate(cycle(texts), 1):
            user = chance.randrange(USERS)
            message: dict[str, object] = {"id": number, "type": "message", "date": "2024-01-01T00:00:00"}
            message |= {"date_unixtime": str(1_700_000_000 + number), "from": f"Member{user} Surname{user}"}
            message |= {
                "from_id": f"user{user}",
                "text": text,
                "text_entities": [{"type": "plain", "text": text}],
            }
            if number > 20 and chance.random() < 0.5:
                message["reply_to_message_id"] = number - chance.randint(1, 20)
            size -= file.write(json.dumps(message, indent=1, ensure_ascii=False))
            if size <= 0:
                break
            file.write(",\n")
        file.write("\n]}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("comments")
    parser.add_argument("--gigabytes", type=float, default=1)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        export, out = Path(folder, "result.json"), locate(f"{folder}/out")
        write_export(arguments.comments, export, int(arguments.gigabytes * 1e9))
        size, start = export.stat().st_size, time.process_time()

        def report(done: str) -> None:
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024  # Linux counts in KiB
            seconds = time.process_time() - start
            print(
                f"{done}: {seconds:.0f} CPU s, peak {peak / 1e6:.0f} MB, {peak / size:.2f} of the file",
                flush=True,
            )

        settings = CorpusSettings.parse({"inputs": [export], "salt": "benchmark"})
        files = find_inputs(settings).files
        (step := ReadStep.of(files[0], out, settings, pseudonyms_for(settings, files)))()
        report(f"Read {size / 1e6:,.0f} MB")
        addition = Addition.plan(out, Catalogue(), [step])
        report(f"Found the threads of {addition.records:,} messages")
        addition.steps[0]()
        report(f"Cleaned one range of {len(addition.steps)}")


if __name__ == "__main__":
    main()
