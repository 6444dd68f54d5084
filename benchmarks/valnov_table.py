"""The ValNov paper's six rows: three models, with and without oversampling, on task A's test set.

python -m benchmarks.valnov_table VALNOV_FOLDER --out FOLDER [--preset paper] [--epochs N]
"""

from argray.runtime.cluster import cluster
from benchmarks.valnov import parser_with, print_table, train_and_test

MODELS = {
    "no NLI, single task": {"nli": False, "multitask": False},
    "NLI, single task": {"multitask": False},
    "NLI, multitask": {},
}


def main() -> None:
    parser = parser_with(__doc__)
    parser.add_argument("--preset", choices=["paper-small", "paper"], default="paper-small")
    parser.add_argument("--epochs", type=int)
    given = parser.parse_args()
    shared = {"preset": given.preset} | ({"epochs": given.epochs} if given.epochs else {})
    rows = {}
    with cluster():
        for oversample in (False, True):
            for model, switches in MODELS.items():
                name = model + ", oversampled" * oversample
                folder = name.replace(",", "").replace(" ", "-").lower()
                rows[name] = train_and_test(given, folder, "A", oversample=oversample, **switches, **shared)
    print_table(rows)


if __name__ == "__main__":
    main()
