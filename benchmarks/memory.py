"""Wall time, CPU time and peak memory of one argray command with all the processes that it starts.

python -m benchmarks.memory score FORUM_FILES --out FOLDER
"""

import sys
import time
from contextlib import suppress
from typing import NamedTuple

import psutil


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    memory: int
    """The peak of the summed resident sets, in bytes. Shared pages count in each process."""

    def __str__(self) -> str:
        return f"{self.seconds:,.0f} s, {self.cpu_seconds:,.0f} CPU seconds, {self.memory / 2**30:.2f} GiB"


def measure(*arguments: object) -> Cost:
    start = time.monotonic()
    command = psutil.Popen([sys.executable, "-m", "argray", *map(str, arguments)])
    peak, cpu = 0, {}
    while command.poll() is None:
        resident = 0
        with suppress(psutil.NoSuchProcess):
            for process in (command, *command.children(recursive=True)):
                with suppress(psutil.NoSuchProcess):
                    resident += process.memory_info().rss
                    cpu[process.pid] = sum(process.cpu_times()[:2])
        peak = max(peak, resident)
        time.sleep(0.5)
    if command.returncode:
        sys.exit(command.returncode)
    return Cost(time.monotonic() - start, sum(cpu.values()), peak)


if __name__ == "__main__":
    print(measure(*sys.argv[1:]))
