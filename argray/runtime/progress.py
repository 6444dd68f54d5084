"""What a command tells the user while it runs. All of it goes to standard error."""

import sys

from tqdm import tqdm


def say(message: str) -> None:
    tqdm.write(message, file=sys.stderr)


def progress(stage: str, total: float, unit: str, done: float = 0) -> tqdm:
    """Show the count, rate and time left: as a bar on a terminal, or a line every half minute in a log."""
    shared = {"desc": stage, "total": total, "initial": done, "unit": f" {unit}", "smoothing": 0.1}
    shared |= {"unit_scale": total >= 10_000, "miniters": 0}
    if sys.stderr.isatty():
        return tqdm(**shared, dynamic_ncols=True)
    return _LogLines(**shared, mininterval=30)


class _LogLines(tqdm):
    shown = 0.0

    def display(self, msg: str | None = None, pos: int | None = None) -> bool:
        if self.n > max(self.initial, self.shown):
            self.shown = self.n
            line = "{desc}: {n_fmt}/{total_fmt}, {rate_noinv_fmt}, {remaining} left"
            print(self.format_meter(**self.format_dict | {"bar_format": line}), file=sys.stderr, flush=True)
        return False

    def close(self) -> None:
        if not self.disable:
            self.display()
            self.leave = False
            super().close()
