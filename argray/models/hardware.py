"""What this machine runs well, found without importing torch where that can be avoided."""

import functools
import os
import platform
import shutil
import sys
import warnings
from pathlib import Path

import psutil
from numpy._core._multiarray_umath import __cpu_features__

from argray.errors import UserError, first_line
from argray.models.settings import InferenceSettings

_FIRST_PROCESS = os.getpid()
_GPU_DEVICES = (Path("/dev/nvidiactl"), Path("/dev/kfd"))  # NVIDIA's and AMD's


def instruction_sets() -> list[str]:
    """List this CPU's instruction sets that speed up matrix multiplication."""
    return [
        name
        for name in ("AVX2", "AVX512F", "AVX512VNNI", "AVX512BF16", "ASIMDDP")
        if __cpu_features__.get(name)
    ]


def has_int8_dot_product() -> bool:
    return platform.machine().lower() not in ("x86_64", "amd64") or "AVX512VNNI" in instruction_sets()


def survive_fork() -> bool:
    """Return whether this is a forked process, and if so keep it off its parent's thread pools.

    They did not come along, and torch and the tokenizer would wait for them for ever.
    """
    if os.getpid() == _FIRST_PROCESS:
        return False
    os.environ["TOKENIZERS_PARALLELISM"] = "false"
    if (torch := sys.modules.get("torch")) and torch.get_num_threads() > 1:
        torch.set_num_threads(1)
    return True


def gpu_problem() -> str | None:
    """Try a sum on this machine's GPU, and return why it failed, or None if it worked."""
    import torch

    try:
        with warnings.catch_warnings(action="ignore"):
            torch.ones(2, device="cuda").sum().item()
    except (AssertionError, RuntimeError) as error:
        return first_line(error)
    return None


@functools.cache
def _say_once(notice: str) -> None:
    print(notice, file=sys.stderr)


def without_gpu(problem: str, required: bool) -> None:
    """Raise if a GPU is `required`, and otherwise say once that the CPUs will do the work."""
    if required:
        raise UserError(f"a GPU was asked for, and torch cannot use it: {problem}")
    _say_once(f"Running on CPUs, since torch cannot use the GPU: {problem}")


def _has_gpu_driver() -> bool:
    hidden = os.environ.get("CUDA_VISIBLE_DEVICES") == ""
    return not hidden and (bool(shutil.which("nvidia-smi")) or any(map(Path.exists, _GPU_DEVICES)))


def _precision(settings: InferenceSettings, on_gpu: bool) -> str:
    """Return the precision asked for, or for `auto` fp16 on a GPU and int8 on a CPU."""
    return settings.precision if settings.precision != "auto" else "fp16" if on_gpu else "int8"


def precision_used(settings: InferenceSettings) -> str:
    """Return the precision that a worker with these settings uses, even where this process has no GPU."""
    if settings.device == "auto":
        return resolve(settings).precision
    return _precision(settings, settings.device == "cuda")


def resolve(settings: InferenceSettings) -> InferenceSettings:
    """Return the settings with a choice for this machine in place of each `auto` and `None`."""
    on_gpu = settings.device != "cpu" and settings.precision != "int8" and _has_gpu_driver()
    if on_gpu and (problem := gpu_problem()):
        without_gpu(problem, required=bool(settings.use_gpu))
        on_gpu = False
    if settings.device == "cuda" and not on_gpu:
        cause = (
            "int8 runs on CPUs only" if settings.precision == "int8" else "there is no GPU that torch can use"
        )
        raise UserError(f"--device cuda: {cause}")
    if settings.precision == "fp16" and not on_gpu:
        raise UserError("--precision fp16 needs a GPU; on a CPU there are int8, bf16 and fp32")
    precision = _precision(settings, on_gpu)
    choice = {
        "device": "cuda" if on_gpu else "cpu",
        "precision": precision,
        "threads": 1 if survive_fork() else settings.threads or _usable_cpus(),
        "batch_tokens": settings.batch_tokens or (65_536 if on_gpu else 512 if precision == "int8" else 2048),
    }
    return InferenceSettings.model_validate(choice)


def _usable_cpus() -> int:
    process = psutil.Process()
    return len(process.cpu_affinity()) if hasattr(process, "cpu_affinity") else os.cpu_count() or 1
