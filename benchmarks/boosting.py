"""How long BoosTexter takes to train on every word of a labelled directory, in CPU time.

python benchmarks/boosting.py 20news/train --test 20news/test
"""

from __future__ import annotations

import time
from pathlib import Path

import click
import numpy as np

from itmd.config.schema import HtmlWeights
from itmd.errors import ItmdError
from itmd.lab.corpus import read_corpus
from itmd.model.experts.adaboost import SHORTLIST, BoosTexter


@click.command(help=__doc__)
@click.argument("train", type=click.Path(exists=True, path_type=Path))
@click.option("--test", type=click.Path(exists=True, path_type=Path), help="Also measure accuracy on this directory.")
@click.option("--rounds", type=click.IntRange(1), default=500, show_default=True)
@click.option("--exact", is_flag=True, help="Search the whole vocabulary in every round, not a shortlist.")
def main(train: Path, test: Path | None, rounds: int, exact: bool) -> None:
    try:
        corpus = read_corpus([train], test, print)
    except ItmdError as error:
        raise click.ClickException(str(error)) from error
    counts, size = corpus.bag_of_words(1, HtmlWeights()), corpus.pool_size
    labels = corpus.labels[:size, None] == np.arange(len(corpus.folders))
    print(f"{size:,} files, {len(corpus.words):,} words, {len(corpus.folders)} labels")

    start = time.process_time()
    model = BoosTexter.train(counts[:size], labels, rounds, shortlist=len(corpus.words) if exact else SHORTLIST)
    print(f"{len(model.words)} rounds in {time.process_time() - start:.1f} s")
    if test:
        print(f"accuracy {np.mean(model.scores(counts[size:]).argmax(axis=1) == corpus.labels[size:]):.3f}")


if __name__ == "__main__":
    main()
