"""What the confidence gate has been told about a message."""

from itmd.model.data import STAYS, Basis
from itmd.sorting.models import current_model


def verdict(world, raw):
    """("right" or "wrong", on what basis), or None if the gate has no outcome for it."""
    message = world.id_of(raw)
    with world.account() as account:
        outcomes = current_model(account, "").outcomes
    for known, guess, truth, basis in zip(
        outcomes.message, outcomes.guess, outcomes.truth, outcomes.basis, strict=True
    ):
        if known == message:
            return "right" if guess == truth else "wrong", Basis(basis)
    return None


def labels(world, raw):
    """What the model learns from it: the `Basis` by folder name, "stays" among them."""
    message = world.id_of(raw)
    with world.account() as account:
        names = {folder.id: folder.name for folder in account.folders.by_id.values()} | {STAYS: "stays"}
        taught = current_model(account, "").training_data.labels
    rows = zip(taught.message, taught.folder, taught.basis, strict=True)
    return {names[folder]: Basis(basis) for known, folder, basis in rows if known == message}
