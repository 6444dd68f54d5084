"""A task as small as can be, and a way to run a function in a gloo process group."""

import os
from typing import ClassVar

import torch
import torch.distributed as dist
from torch import nn

from argray.files import digest_value
from argray.training.seen import Seen
from argray.training.settings import TrainSettings
from argray.training.task import Exported, Inventory, Prepared, Task


class ToyConfig(TrainSettings):
    task: ClassVar[str] = "toy"
    presets: ClassVar = {"quick": {"epochs": 1, "batch_size": 2}}
    dropout: float = 0.0
    rows: int = 11


class ToyModel(nn.Module):
    def __init__(self, dropout):
        super().__init__()
        self.body = nn.Sequential(nn.Linear(3, 4), nn.Dropout(dropout))
        self.idle = nn.Linear(1, 1)
        self.temperature = nn.Parameter(torch.tensor(0.5))

    def forward(self, examples):
        rows = torch.cat(examples)
        return {"vector": self.body(rows), "input": rows}


class ToyTask(Task):
    """Examples have one to four rows, and the loss couples every row with every other."""

    metric = "score"

    def inventory(self):
        return Inventory(
            {"training data": "a"},
            Seen("thread", *(frozenset(map(digest_value, part)) for part in ("ab", "c"))),
        )

    def prepared_from(self):
        return {"rows": self.config.rows}

    def prepare(self, mapper, cache):
        random = torch.Generator().manual_seed(0)
        shards = list(range(self.config.rows + 5))
        made = dict(mapper(lambda: lambda n: torch.randn(1 + n % 4, 3, generator=random), shards))
        return Prepared([made[n] for n in shards[5:]], [made[n] for n in shards[:5]])

    def build(self, prepared):
        return ToyModel(self.config.dropout)

    def cost(self, example):
        return len(example)

    def loss(self, model, outputs, examples):
        similarity = outputs["vector"] @ outputs["vector"].T * model.temperature
        return {"loss": nn.functional.cross_entropy(similarity, torch.arange(len(similarity)))}

    def measure(self, outputs, prepared):
        return {"score": -self.loss(ToyModel(0), outputs, prepared.dev)["loss"].item()}

    def export(self, model, outputs, prepared, folder):
        (folder / "weights.txt").write_text(str(model.temperature.item()))
        return Exported({"threshold": 0.5}, "A toy.", self.measure(outputs, prepared))


def _member(rank, work, folder):
    os.environ["GLOO_SOCKET_IFNAME"] = "lo"
    torch.set_num_threads(1)
    dist.init_process_group("gloo", f"file://{folder}/store", rank=rank, world_size=2)
    torch.save(work(), folder / f"{rank}.pt")
    dist.barrier()
    os._exit(0)  # gloo's threads can abort an interpreter that is shutting down


def on_two_workers(work, folder):
    torch.multiprocessing.spawn(_member, (work, folder), nprocs=2)
    return [torch.load(folder / f"{rank}.pt") for rank in range(2)]
