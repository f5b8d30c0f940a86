"""All that has been learned. Building it is slow; bringing it up to date is quick."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from itmd.model.data import NO_IDS, Basis, Ids, Lessons, Material, Settings
from itmd.model.ensemble import LASTING_WEIGHT, Classifier, assemble, with_pool, with_ridge
from itmd.model.experts.boostexter import Booster
from itmd.model.experts.naive_bayes import NO_TALLY, Tally
from itmd.model.features import recent
from itmd.model.features.recent import NO_WINDOW, Window
from itmd.model.features.tfidf import Weighting
from itmd.model.features.vectors import distinct, find
from itmd.model.unlabelled import embedding
from itmd.model.unlabelled.embedding import Landscape
from itmd.model.unlabelled.pseudo_labels import trust_in_pool
from itmd.model.vectoriser import Source

MAX_CORRECTED = 200
FEW_LESSONS = 300  # up to here the landscape is surveyed even if no label is spread, to find typical messages
MIN_LANDSCAPE = 10
LANDSCAPE_COVERAGE = 0.8  # a landscape serves while it knows this share of the mail that a new one would

# When to build anew. Shares keep that rare for a big mailbox.
STALE_GROWTH = 0.15  # more messages than the weighting knows
STALE_LESSONS = 0.05  # of the lessons have changed, and every command must catch up with them
MIN_STALE = 20
STALE_RULES = 0.02  # the same for BoosTexter, whose rules know nothing of a change
MAX_UNBOOSTED = 200


@dataclass(frozen=True)
class Snapshot:
    weighting: Weighting
    measured: int  # how many messages the weighting was measured on
    changes: int  # how many lessons have been added or taken back since it was built
    corrected: Ids  # the messages that the user has labelled last
    lessons: Lessons
    landscape: Landscape | None
    classifier: Classifier

    @property
    def lasting(self) -> tuple[Tally, Tally]:
        """The tally of the firm lessons when it was built, and that of the changes since."""
        built, since, *_ = self.classifier.bayes.tallies
        return built, since

    @classmethod
    def build(cls, material: Material, settings: Settings, previous: Snapshot | None) -> Snapshot:
        lessons, firm = material.lessons, material.lessons.firm()
        messages = _all_messages(material)
        weighting = Weighting.measure(messages, material.read, settings, _keyword_keys(material))
        source = Source(material, settings, weighting)
        corrected = previous._corrected_by(lessons) if previous else NO_IDS
        surveyed = previous.landscape if previous else None
        if not len(wanted := _landscape_messages(material)):
            surveyed = None
        elif not _covers(surveyed, wanted):
            surveyed = Landscape.survey(wanted, source.vectors(wanted))
        built = source.tally(firm)
        fitted = _fit(source, (built, NO_TALLY), _window(source, NO_WINDOW, corrected), source.booster(firm), surveyed)
        return cls(weighting, len(messages), 0, corrected, lessons, surveyed, fitted)

    def updated(self, material: Material, settings: Settings) -> Snapshot:
        lessons, old = material.lessons, self.classifier
        unchanged = all(
            np.array_equal(getattr(lessons, column), getattr(self.lessons, column))
            for column in ("message", "folder", "basis")
        )
        if unchanged and _keywords(material) == old.keywords:
            return self
        source = Source(material, settings, self.weighting)
        before, after = self.lessons.firm(), lessons.firm()
        added, retracted = _not_in(after, before), _not_in(before, after)
        built, since = self.lasting
        since = Tally.merge([since, source.tally(added), source.tally(retracted, -LASTING_WEIGHT)])
        corrected = self._corrected_by(lessons)
        fitted = _fit(source, (built, since), _window(source, old.window, corrected), old.booster, self.landscape)
        changes = self.changes + len(added) + len(retracted)
        return replace(self, changes=changes, corrected=corrected, lessons=lessons, classifier=fitted)

    def is_stale(self, material: Material) -> bool:
        firm = np.count_nonzero(self.lessons.basis != Basis.LEFT)
        if self.classifier.booster and self.changes > min(STALE_RULES * firm, MAX_UNBOOSTED):
            return True
        wanted = _landscape_messages(material)
        return bool(
            self.changes > max(STALE_LESSONS * firm, MIN_STALE)
            or len(_all_messages(material)) > (1 + STALE_GROWTH) * self.measured
            or (len(wanted) and not _covers(self.landscape, wanted))
            or self.weighting.bans(_keyword_keys(material))
        )

    def _corrected_by(self, lessons: Lessons) -> Ids:
        added = _not_in(lessons.firm(), self.lessons.firm())
        by_user = added.message[(added.basis == Basis.MOVED) | (added.basis == Basis.ANSWERED)]
        if len(by_user) > MAX_CORRECTED:  # a reorganisation, which says nothing of what is current
            return self.corrected
        return np.concatenate([self.corrected, by_user])[-MAX_CORRECTED:]


def _all_messages(material: Material) -> Ids:
    return distinct(np.concatenate([material.lessons.message, material.pool.message]))


def _landscape_messages(material: Material) -> Ids:
    """What a landscape should hold: some lessons and the latest of the pool. Nothing if none is needed."""
    firm, pool = material.lessons.firm(), material.pool.message
    if len(pool) < MIN_LANDSCAPE or (len(firm) > FEW_LESSONS and not trust_in_pool(material.lessons, len(pool))):
        return NO_IDS
    labelled = firm.message[-recent.MAX_FIRM :]
    return distinct(np.concatenate([labelled, pool[len(labelled) - embedding.MAX_MESSAGES :]]))


def _covers(surveyed: Landscape | None, wanted: Ids) -> bool:
    return surveyed is not None and bool(np.isin(wanted, surveyed.message).mean() >= LANDSCAPE_COVERAGE)


def _not_in(lessons: Lessons, others: Lessons) -> Lessons:
    return lessons.take(~find(lessons.pairs(), np.sort(others.pairs()))[1])


def _keywords(material: Material) -> Mapping[int, tuple[int, ...]]:
    return {folder: tuple(keys) for folder, keys in material.keywords.items() if keys}


def _keyword_keys(material: Material) -> Ids:
    return np.array([key for keys in material.keywords.values() for key in keys], np.int64)


def _window(source: Source, old: Window, corrected: Ids) -> Window:
    lessons = source.material.lessons
    age = recent.ages(lessons, corrected)
    rows = recent.choose(lessons, age)
    return old.moved_to(lessons.take(rows), age[rows], source.vectors)


def _fit(
    source: Source, tallies: tuple[Tally, ...], kept: Window, rules: Booster | None, surveyed: Landscape | None
) -> Classifier:
    material = source.material
    classifier = assemble(material.lessons.firm().folder, tallies, kept, _keywords(material), rules)
    if source.settings.model != "blend":
        return classifier
    return with_pool(with_ridge(classifier), surveyed, trust_in_pool(material.lessons, len(material.pool.message)))
