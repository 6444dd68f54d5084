"""A finished plot. It is apart from `canvas`, so that a page with none does not import matplotlib."""

import base64
from collections.abc import Callable
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Plot:
    name: str
    """The stem of its file."""
    caption: str
    svg: bytes
    pixels: float
    """Its width on a screen."""
    narrow: bytes | None
    """The same plot laid out for a phone, if it is too wide for one."""
    pdf: Callable[[], bytes] = field(compare=False)
    """Paints it again as PDF, which few reports need."""

    @staticmethod
    def address(svg: bytes) -> str:
        """Return an SVG as a data URL. In an image, it runs no script and shares no ids."""
        return "data:image/svg+xml;base64," + base64.b64encode(svg).decode()
