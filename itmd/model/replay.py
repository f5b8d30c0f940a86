"""Predict recent lessons from the ones before them, so that the gate has evidence from the first day."""

from __future__ import annotations

from dataclasses import replace

from itmd.model.data import Ids, Lessons, Material, Predictions, Settings
from itmd.model.learner import Learner


def replay(material: Material, settings: Settings) -> tuple[Ids, Predictions]:
    lessons = material.lessons
    cut = len(lessons.message) * 3 // 4
    earlier = Lessons(lessons.message[:cut], lessons.folder[:cut], lessons.basis[:cut], lessons.time[:cut])
    later = lessons.message[cut:]
    return later, Learner.build(replace(material, lessons=earlier), settings).predict(material.read(later))
