"""A finished plot. It is apart from `canvas`, so that a page with none does not import matplotlib."""

import base64
from dataclasses import dataclass


@dataclass(frozen=True)
class Plot:
    name: str
    """The stem of its file."""
    caption: str
    svg: bytes

    @property
    def address(self) -> str:
        """Return the plot as a data URL. In an image, an SVG runs no script and shares no ids."""
        return "data:image/svg+xml;base64," + base64.b64encode(self.svg).decode()
