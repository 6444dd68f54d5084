"""Train from nothing the ranker that `recipes.reader` starts from."""

from recipes.labels.forums import given_sources
from recipes.pairs.data import training_files
from recipes.steps import arguments, install, trained

given, config = arguments("pairs", __doc__)
files = training_files(given_sources(given), config["characters"], given.out / "data")
dev = [given.data / name for name in config["dev"]]
model = trained("pairs", given.out / "train", train=files, dev=dev, **config["train"])
install("pairs/builtin", model.glob("ranker.*"))
