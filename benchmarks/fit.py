"""Fits every number in itmd/model/weights.json anew, and prints scores for mailboxes that were left out of the fit.

    python -m benchmarks.fit enron offices lists 20news

A corpus is as for `benchmarks.filing`. The scripted users of `benchmarks.users` go through each of its mailboxes,
and the weights are fitted to the shortlists that they see. For the scores, the mailboxes are dealt into folds,
and each is run again with networks that were fitted on the other folds alone.
"""

from __future__ import annotations

import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import get_args

import click
import msgspec
import numpy as np

from benchmarks.networks import Choices, conditional_logit, fit_network
from benchmarks.scores import HEADING, mailboxes_in, row
from benchmarks.users import USERS, Mailbox, parse_users, read_mailboxes, suits
from itmd.lab.choices import DaemonModel
from itmd.model.data import STAYS, Ids, Settings
from itmd.model.ensemble import CANDIDATES, MODELS, Shortlist
from itmd.model.ranking import weights
from itmd.model.ranking.weights import MARGIN, ModelWeights, Network, Ranker, Weights

FOLDS = 4
DEFAULT = Settings().model
# What the blend has beside the experts, with weight decay. Size and activity are much the same in a young mailbox, and
# would get big weights that cancel there, but would keep a quiet old folder from being a candidate.
BLENDED = {"size": 0.03, "activity": 0.03, "name in text": 1e-4, "name in subject": 1e-4}

HISTORY = ["away", "half", "daily"]  # the users with a history of filed mail; the others only answer questions

# The users that a fit watches, and through how many messages of a mailbox. The other models make do with less.
FOR_BLEND = {"away": 600, "pile": 600, "cold-100": 6000}
FOR_DEFAULT = {
    "away": 5000,
    "half": 1000,
    "pile": 2500,
    "cold-100": 12_000,
    "cold-450": 12_000,
    "cold-dated": 12_000,
    "daily": 1000,
}
FOR_OTHERS = {"away": 900, "pile": 900, "cold-100": 3000}
NEWS_WEIGHT = 5  # a corpus with a test set stands for all mail that is sorted by subject, and not by who wrote

# Hidden units and weight decay. The fewer mailboxes and labels are behind a network, the plainer it must be.
HISTORY_SHAPE, ANSWERS_SHAPE, ANY_FOLDER_SHAPE = (24, 7e-3), (8, 3e-3), (4, 5e-3)
ABOUT_STAYING = ["odds of staying", "nearest staying", "vote to stay", "close vote to stay", "staying"]
ABOUT_FOLDER = ["nearest", "close vote", "support", "lately", "sender agrees", "same sender", "same subject", "labels"]


@dataclass(frozen=True)
class Seen:
    """What the ranker was given while one user went through one mailbox."""

    mailbox: str
    user: str
    choices: Choices
    belongs: np.ndarray  # in a folder


def observe(user: str, mailbox: Mailbox, settings: Settings) -> Seen:
    parts, truths = [], []

    def keep(shortlist: Shortlist, truth: Ids) -> None:
        is_right = (shortlist.folders == truth[:, None]) & shortlist.is_learned
        parts.append(Choices(shortlist.features, shortlist.is_learned, is_right, np.ones(len(truth))))
        truths.append(truth)

    print(f"{settings.model}: {user} user in {mailbox.name}", file=sys.stderr, flush=True)
    USERS[user](mailbox, settings, keep)
    choices = Choices.join(parts)
    # A mailbox weighs by the root of its size, so that the big ones don't decide alone.
    weight = (NEWS_WEIGHT if mailbox.has_test_set else 1) / np.sqrt(len(choices.weights))
    choices = replace(choices, weights=weight * choices.weights)
    return Seen(mailbox.name, user, choices, np.concatenate(truths) != STAYS)


def observe_all(users: Mapping[str, int], mailboxes: Sequence[Mailbox], settings: Settings) -> list[Seen]:
    return [
        observe(user, mailbox.first(most), settings)
        for user, most in users.items()
        for mailbox in mailboxes
        if suits(user, mailbox)
    ]


def in_folders(seen: Iterable[Seen], from_history: bool) -> Choices:
    return Choices.join([one.choices.take(one.belongs) for one in seen if (one.user in HISTORY) == from_history])


def with_blends(fitted: ModelWeights, model: str, seen: Sequence[Seen]) -> ModelWeights:
    decays = {expert.name: 1e-5 for expert in MODELS[model]} | BLENDED
    history, answers = (conditional_logit(in_folders(seen, from_history), decays) for from_history in (True, False))
    return ModelWeights(Ranker(history, fitted.history.network), Ranker(answers, fitted.answers.network))


def with_networks(fitted: Weights, seen: dict[str, list[Seen]]) -> Weights:
    models = dict(fitted.models)
    for model, some in seen.items():
        models[model] = ModelWeights(
            Ranker(models[model].history.blend, _ranker(in_folders(some, True), *HISTORY_SHAPE)),
            Ranker(models[model].answers.blend, _ranker(in_folders(some, False), *ANSWERS_SHAPE)),
        )
    any_folder = _any_folder(seen[DEFAULT]) if DEFAULT in seen else fitted.any_folder
    return Weights(sorted({one.mailbox for some in seen.values() for one in some}), models, any_folder)


def _ranker(choices: Choices, units: int, decay: float) -> Network:
    names = [name for name in choices.features if name not in ABOUT_STAYING]
    margins = [MARGIN + name for name in names if choices.features[name].shape[1] == CANDIDATES and name != "odds"]
    return fit_network(choices, names + margins, units, decay)


def _any_folder(seen: Sequence[Seen]) -> Network:
    """Fit whether mail has a folder, from the blend's best candidate and features that every model shares."""
    parts = [
        Choices(
            {name: one.choices.features[name][:, :1] for name in ABOUT_STAYING + ABOUT_FOLDER},
            one.choices.is_candidate[:, :1],
            one.belongs[:, None] & one.choices.is_candidate[:, :1],
            one.choices.weights,
        )
        for one in seen
        if one.user != "daily"
    ]
    return fit_network(Choices.join(parts), ABOUT_STAYING + ABOUT_FOLDER, *ANY_FOLDER_SHAPE)


def save(fitted: Weights, path: Path) -> Path:
    path.write_bytes(msgspec.json.encode(fitted).replace(b'],"', b'],\n"').replace(b"],[", b"],\n[") + b"\n")
    return path


@click.command(help=__doc__)
@click.argument("paths", nargs=-1, required=True, type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--model", "models", multiple=True, type=click.Choice(get_args(DaemonModel)), help="Fit just these.")
@click.option("--score", "users", default=",".join(USERS), callback=parse_users, help="The users to print scores for.")
@click.option("--output", default=Settings.weights, type=click.Path(dir_okay=False, path_type=Path))
def main(paths: tuple[Path, ...], models: tuple[str, ...], users: list[str], output: Path) -> None:
    corpora = {path.resolve().name: read_mailboxes(mailboxes_in(path)) for path in paths}
    mailboxes = [mailbox for corpus in corpora.values() for mailbox in corpus]
    if sum(not mailbox.has_test_set for mailbox in mailboxes) < 2:
        raise click.ClickException("Give at least two mailboxes, so that one can be left out.")
    fitted, seen = weights.load(Settings.weights), {}
    with TemporaryDirectory() as scratch:
        for model in models or MODELS:
            # First the blend, since it picks the candidates that the networks are fitted to.
            blends = with_blends(fitted.models[model], model, observe_all(FOR_BLEND, mailboxes, Settings(model=model)))
            fitted = msgspec.structs.replace(fitted, models=fitted.models | {model: blends})
            settings = Settings(model=model, weights=save(fitted, Path(scratch, model)))
            seen[model] = observe_all(FOR_DEFAULT if model == DEFAULT else FOR_OTHERS, mailboxes, settings)
        save(with_networks(fitted, seen), output)

        model, left_out = next(iter(seen)), {}
        by_size = [mailbox.name for mailbox in sorted(mailboxes, key=lambda box: (box.has_test_set, box.size))]
        for fold in range(min(FOLDS, len(by_size)) if users else 0):
            others = [one for one in seen[model] if one.mailbox not in by_size[fold::FOLDS]]
            path = save(with_networks(fitted, {model: others}), Path(scratch, str(fold)))
            left_out |= dict.fromkeys(by_size[fold::FOLDS], Settings(model=model, weights=path))
        print(HEADING)
        for user in users:
            for name, corpus in corpora.items():
                if scores := {box.name: USERS[user](box, left_out[box.name]) for box in corpus if suits(user, box)}:
                    print(row(name, user, scores), flush=True)


if __name__ == "__main__":
    main()
