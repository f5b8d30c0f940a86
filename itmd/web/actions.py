"""What can be changed. Each action writes the store, wakes the account's worker and leads back to a view."""

from __future__ import annotations

from flask import Blueprint, redirect, request, url_for
from flask.typing import ResponseReturnValue

from itmd.sorting.asking.answers import COVERS
from itmd.sorting.reports import activity as activity_report
from itmd.sorting.reports import folders as folder_report
from itmd.text import counted
from itmd.web.views import ID, visit
from itmd.web.wording import answered_notice, quoted, undone_notice

blueprint = Blueprint("actions", __name__)


def _back(notice: str, can_undo: bool = False) -> ResponseReturnValue:
    visit().done(notice, can_undo)
    back = request.form.get("back", "")
    is_ours = back.startswith(f"{request.script_root}/") and back.isprintable()
    return redirect(back if is_ours else url_for("views.ask"), 303)


@blueprint.post(f"/messages/<{ID}:message>/answer")
def answer(message: int) -> ResponseReturnValue:
    """A button gives `folder` or `new`; the text field gives `typed`, with `create` if that may be new."""
    here, form = visit(), request.form
    folder = form.get("folder") or form.get("new") or form.get("typed", "")
    create = "folder" not in form and ("new" in form or "create" in form)
    cover = next((cover for cover in COVERS if cover == form.get("cover")), None)
    return _back(answered_notice(here.interview.answer(here.account, message, folder, create, cover), cover), True)


@blueprint.post(f"/messages/<{ID}:message>/skip")
def skip(message: int) -> ResponseReturnValue:
    visit().interview.skip(visit().account, message)
    return _back("Skipped for a month.", True)


@blueprint.post("/answers/undo")
def undo_answer() -> ResponseReturnValue:
    return _back(f"Undone: {quoted(visit().interview.undo(visit().account).subject)}.")


@blueprint.post(f"/moves/<{ID}:move>/undo")
def undo_move(move: int) -> ResponseReturnValue:
    entry, undone = activity_report.undo_move(visit().account, move)
    covered = f", and so do the {undone.taken_back - 1:,} that its answer covered" if undone.taken_back > 1 else ""
    return _back(f"{quoted(entry.subject)} goes back to {entry.source}{covered}.")


@blueprint.post("/sort")
def sort() -> ResponseReturnValue:
    moves = visit().sort(request.form.get("offer", ""), set(request.form.getlist("into", int)))
    return _back(f"Sorting {counted(moves, 'message')}.")


@blueprint.post(f"/sorts/<{ID}:run>/undo")
def undo_sort(run: int) -> ResponseReturnValue:
    return _back(undone_notice(activity_report.undo_sort(visit().account, visit().tree, run)))


@blueprint.post(f"/folders/<{ID}:folder>")
def configure(folder: int) -> ResponseReturnValue:
    saved = folder_report.configure(visit().account, folder, request.form.get("keywords", ""), "fill" in request.form)
    return _back(f"Saved {saved.name}.")


@blueprint.post("/refusals/dismiss")
def dismiss() -> ResponseReturnValue:
    activity_report.dismiss_refusals(visit().account)
    return _back("")
