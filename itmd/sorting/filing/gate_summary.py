"""What the gate expects, kept in the store so that it can be shown without loading the model."""

from __future__ import annotations

from dataclasses import dataclass

from itmd.sorting.account import Account
from itmd.text import counted, percent


@dataclass(frozen=True)
class GateSummary:
    """The gate for new mail, as of the last pass."""

    paused: str | None
    checked: int
    precision: float | None
    share: float

    def __str__(self) -> str:
        if self.paused or self.precision is None:
            return f"Filing is paused. {self.paused or ''}".strip()
        return (
            f"Judging by {counted(self.checked, 'message')} of your own, itmd expects to file {percent(self.share)} "
            f"of new mail, {percent(self.precision)} of it rightly. The rest stays in the inbox."
        )


def save_gate_summary(account: Account, tree: str, summary: GateSummary) -> None:
    precision = None if summary.precision is None else float(summary.precision)
    account.store.set_fact(f"gate:{tree}", [summary.paused, summary.checked, precision, float(summary.share)])


def gate_summary_of(account: Account, tree: str) -> GateSummary | None:
    saved = account.store.fact(f"gate:{tree}")
    return GateSummary(*saved) if saved else None
