"""`argray train pairs` and `argray train valnov`."""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, wait
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

from argray.pipelines.crew import Crew, live_nodes
from argray.pipelines.folder import open_folder
from argray.pipelines.progress import progress, say
from argray.pipelines.shards import map_actors
from argray.pipelines.train_worker import Run
from argray.pipelines.trainer import fit
from argray.storage import cache_folder, read_json
from argray.training.cache import prepare_once
from argray.training.mapper import Mapper
from argray.training.settings import TrainSettings
from argray.training.task import Prepared, Survey, Task, task_for


def checked_survey(task: Task[Any, Any]) -> Survey:
    survey = task.survey()
    if not task.config.train:
        say("No --train was given, so this trains on the bundled sample. Its figures are no benchmark.")
    if shared := len(survey.train_groups & survey.dev_groups):
        say(f"Warning: {shared} {task.group_name}(s) are in both train and dev, which flatters dev scores.")
    return survey


def mapper_on(crew: Crew) -> Mapper:
    def mapper(
        set_up: Callable[[], Callable[[Any], Any]], shards: Sequence[Any]
    ) -> Iterator[tuple[Any, Any]]:
        with progress("Preparing", len(shards), "shards") as bar:
            for done in map_actors(set_up, shards, crew):
                bar.update()
                yield done

    return mapper


def in_background(work: Callable[[], Any]) -> Future[Any]:
    """Off the main thread, Ray installs no Ctrl-C handler, which would end a broken run with status 0."""
    future: Future[Any] = Future()

    def settle() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=settle, daemon=True).start()
    return future


def _fit_in_view(training: Run, prepared: Prepared[Any], metric: str) -> dict[str, Any]:
    training.progress.unlink(missing_ok=True)
    future = in_background(lambda: fit(training, prepared))
    bar, epochs, ended = None, 0, False
    with ExitStack() as stack:
        while not ended:
            ended = bool(wait([future], timeout=0.5).done)
            if not training.progress.exists():
                continue
            now = read_json(training.progress)
            if bar is None:
                bar = stack.enter_context(progress("Training", now["steps"], "steps", now["step"]))
            bar.update(now["step"] - bar.n)
            for epoch in now["history"][epochs:]:
                say(f"Epoch {epoch['epoch']}: loss {epoch['loss']:.4f}, dev {metric} {epoch[metric]:.4f}")
            epochs = len(now["history"])
    return future.result()


def run(config: TrainSettings) -> dict[str, Any]:
    task = task_for(config)
    survey = checked_survey(task)
    with (
        open_folder("train", config, survey.hashes) as folder,
        folder.crew(config.workers, config.threads, config.use_gpu) as crew,
    ):
        if not config.workers:  # an autoscaler is asked for more than one only by --workers
            crew = replace(crew, workers=max(1, min(crew.workers, crew.room(live_nodes()))))
        with folder.timed("prepare"):
            prepared = prepare_once(task, survey, mapper_on(crew), cache_folder())
        say(f"Training on {len(prepared.train):,} examples with {crew.workers} worker(s)")
        with folder.timed("train"):
            result = _fit_in_view(Run(folder.path, config, survey, crew), prepared, task.metric)
        summary = folder.save("summary.json", result)
    say(f"Kept epoch {result['best_epoch']}: dev {task.metric} {result['dev'][task.metric]:.4f}")
    folder.announce("model/", "tensorboard/", "summary.json")
    return summary
