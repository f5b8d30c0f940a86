"""What a check-up finds."""

from __future__ import annotations

from dataclasses import dataclass
from enum import StrEnum


class Verdict(StrEnum):
    OK = "ok"
    NOTE = "note"  # worth knowing, yet itmd works
    FAULT = "fault"


@dataclass(frozen=True)
class Finding:
    verdict: Verdict
    subject: str
    text: str
