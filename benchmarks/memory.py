"""Wall time, CPU time and peak memory of one argray command with all the processes that it starts.

python benchmarks/memory.py score FORUM_FILES --out FOLDER
"""

import sys
import time
from contextlib import suppress

import psutil


def main() -> None:
    start = time.monotonic()
    command = psutil.Popen([sys.executable, "-m", "argray", *sys.argv[1:]])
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
    print(f"{time.monotonic() - start:,.0f} s, {sum(cpu.values()):,.0f} CPU seconds")
    print(f"Peak of summed resident memory, shared pages counted in each process: {peak / 2**30:.2f} GiB")
    sys.exit(command.returncode)


if __name__ == "__main__":
    main()
