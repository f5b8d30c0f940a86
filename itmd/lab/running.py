"""Runs experiments on one corpus and keeps their results."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryFile

from itmd.errors import InputError
from itmd.lab.batch import Experiment
from itmd.lab.corpus import Corpus
from itmd.lab.knowledge import check_keywords
from itmd.lab.results import Curves, require_matplotlib, write_csv, write_plot
from itmd.lab.simulation import Measurement, checkpoints, simulate


class Output:
    """A directory for results. What would keep them from being written is found before any work is done."""

    def __init__(self, directory: Path, plot: bool, experiments: Sequence[Experiment]) -> None:
        self._directory, self._plot = directory, plot
        if plot:
            require_matplotlib()
        for name, count in Counter(experiment.name for experiment in experiments).items():
            if count > 1:
                raise InputError(f"{count} batch files would write {name}.csv. Give them different names.")
        with self._writing():
            directory.mkdir(parents=True, exist_ok=True)
            TemporaryFile(dir=directory).close()

    def save(self, experiment: Experiment, curves: Curves) -> None:
        with self._writing():
            write_csv(self._directory / f"{experiment.name}.csv", curves)
            if self._plot and len(curves) == len(experiment.curves):
                write_plot(self._directory / f"{experiment.name}.png", experiment, curves)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise InputError(f"Can't write in {self._directory}: {error.strerror}. Choose another --out.") from error


def run_experiments(
    corpus: Corpus, experiments: Sequence[Experiment], output: Output | None, progress: Callable[[str, int, int], None]
) -> Iterator[tuple[Experiment, Curves]]:
    """Run the experiments. `progress` hears which curve is running and how many of all measurements are done."""
    methods = [method for experiment in experiments for method in experiment.curves.values()]
    for method in methods:
        check_keywords(corpus, method)
    total, done = sum(method.repeats * len(checkpoints(corpus, method)) for method in methods), 0
    for experiment in experiments:
        curves: dict[str, list[Measurement]] = {}
        for name, method in experiment.curves.items():
            curves[name] = []
            progress(f"{experiment.name}: {name}", done, total)
            for measurement in simulate(corpus, method):
                curves[name].append(measurement)
                done += 1
                progress(f"{experiment.name}: {name}", done, total)
            if output:  # after each curve, in case the run is interrupted
                output.save(experiment, curves)
        yield experiment, curves
