"""Each command's config, put together from the settings of the packages that it uses."""

from argray.corpus.settings import CorpusSettings
from argray.settings import RunSettings


class IngestConfig(CorpusSettings):
    """Clean forum files and group them by thread, once."""


COMMANDS: dict[str, type[RunSettings]] = {
    "ingest": IngestConfig,
}
