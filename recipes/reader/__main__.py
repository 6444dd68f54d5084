"""Rebuild `builtin` from the ranker of `recipes.pairs`. A rerun goes on where the last one stopped."""

from recipes.labels.forums import given_sources
from recipes.reader.data import row_files
from recipes.reader.install import calibrate_stance, install_reader
from recipes.reader.task import ReaderTask
from recipes.steps import arguments, trained

given, config = arguments("reader", __doc__)
*own, held_out = row_files(given_sources(given), config, given.out / "data")
public, dev = ([given.data / name for name in config[part]] for part in ("public_train", "dev"))
model = trained(
    "pairs", given.out / "train", ReaderTask, train=[*own, *public], dev=[held_out, *dev], **config["train"]
)
install_reader(model, config["train"]["encoder"])
calibrate_stance(dev, config["towards_neutral"])
