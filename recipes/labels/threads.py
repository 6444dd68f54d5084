"""Write the forums' training threads as tables of messages, which `argray mine` reads."""

import argparse
import itertools
from pathlib import Path

from argray.corpus.messages import to_table
from argray.files import locate, write_table
from recipes.labels.forums import add_sources, given_sources, training_messages


def main() -> None:
    parser = argparse.ArgumentParser("python -m recipes.labels.threads", description=__doc__)
    parser.add_argument("out", type=Path, help="a folder, which gets a Parquet file for each forum")
    parser.add_argument("--messages", type=int, help="the most to take of each forum")
    add_sources(parser)
    given = parser.parse_args()
    for forum, source in given_sources(given).items():
        table = to_table(itertools.islice(training_messages(forum, source), given.messages))
        write_table(locate(given.out / f"{forum}.parquet"), table)
        print(f"{forum}: {len(table):,} messages")


if __name__ == "__main__":
    main()
