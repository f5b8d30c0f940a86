"""What can be looked at. None of it changes the mailbox or teaches anything."""

from __future__ import annotations

from typing import Any

from flask import Blueprint, g, render_template, request, url_for
from flask.typing import ResponseReturnValue

from itmd.sorting.filing.backlog import forecast
from itmd.sorting.reports import activity as activity_report
from itmd.sorting.reports import folders as folder_report
from itmd.sorting.reports import message as message_report
from itmd.sorting.reports import model as model_report
from itmd.sorting.reports.status import daemon_is_running, gate_summary_of
from itmd.sorting.reports.trends import trends
from itmd.store import activity as journal
from itmd.store import answers, messages, sources
from itmd.web.charts import chart
from itmd.web.state import RequestContext

blueprint = Blueprint("views", __name__)

ROWS = 50
PROFILES = 24
LAST_PAGE = 100_000
MAX_QUERY_CHARACTERS = 200
ID = f"int(max={2**63 - 1})"


def visit() -> RequestContext:
    current: RequestContext = g.visit
    return current


def is_refresh() -> bool:
    """The script asks again for the parts that were not ready."""
    return "X-Refresh" in request.headers


def link(**changes: Any) -> str:
    """To this view, with other arguments."""
    kept: dict[str, Any] = {"q": _query() or None, "page": _page() if _page() > 1 else None}
    return url_for(request.endpoint or "home", **(request.view_args or {}) | kept | changes)


def _query() -> str:
    return request.args.get("q", "").strip()[:MAX_QUERY_CHARACTERS]


def _page() -> int:
    return min(max(request.args.get("page", 1, int), 1), LAST_PAGE)


def _window(size: int) -> tuple[int, int]:
    """How many rows to skip and to take: one more than are shown, which tells whether there is a next page."""
    return (_page() - 1) * size, size + 1


def _show(template: str, **context: Any) -> str:
    here = visit()
    notice = None
    if not is_refresh():
        notice, here.desk.notice = here.desk.notice, None
    return render_template(
        template,
        visit=here,
        notice=notice,
        query=_query(),
        page=_page(),
        refusals=activity_report.unseen_refusals(here.account),
        open_moves=journal.count_open(here.account.store),
        health=sources.health(here.account.store, here.account.name),
        **context,
    )


@blueprint.before_request
def wait_for_the_first_sync() -> ResponseReturnValue | None:
    if visit().inbox or request.endpoint == "views.sources_view":
        return None
    return _show("unread.html", source=sources.health(visit().account.store, visit().place))


@blueprint.get("/ask")
def ask() -> str:
    here = visit()
    return _show(
        "ask.html",
        question=here.question(),
        topics=folder_report.topic_names(here.account, here.tree),
        answered=answers.count(here.account.store),
        forecast=here.placed(forecast, here.tree),
    )


@blueprint.get("/sort")
def sort() -> str:
    here = visit()
    return _show("sort.html", offer=here.offer(), last_sort=journal.last_sort(here.account.store, here.tree))


@blueprint.get("/activity")
def activity() -> str:
    here = visit()
    return _show(
        "activity.html",
        entries=journal.entries(here.account.store, here.tree, _query(), *_window(ROWS)),
        size=ROWS,
        can_undo=activity_report.can_undo,
        last_sort=journal.last_sort(here.account.store, here.tree),
        topics=folder_report.topic_names(here.account, here.tree),
        outlook=gate_summary_of(here.account, here.tree),
    )


@blueprint.get("/folders")
def folders() -> str:
    return _show("folders.html", branches=visit().placed(folder_report.branches, visit().tree))


@blueprint.get(f"/folders/<{ID}:folder>")
def folder(folder: int) -> str:
    account = visit().account
    found = folder_report.folder_by_id(account, folder)
    mail = folder_report.newest_mail(account, found, *_window(ROWS))
    return _show("folder.html", folder=found, configured=account.settings_of(found.name), mail=mail, size=ROWS)


@blueprint.get(f"/messages/<{ID}:message>")
def message(message: int) -> str:
    here = visit()
    return _show(
        "message.html",
        message=messages.summary(here.account.store, message),
        text=here.text(message),
        examined=here.placed(message_report.examine, message),
        topics=folder_report.topic_names(here.account, here.tree),
    )


@blueprint.get("/model")
def model() -> str:
    profiles = visit().learned(model_report.profiles, visit().tree, _query(), *_window(PROFILES))
    return _show("model_words.html", result=profiles, size=PROFILES)


@blueprint.get("/model/rules")
def model_rules() -> str:
    return _show(
        "model_rules.html", result=visit().learned(model_report.rounds, visit().tree, *_window(ROWS)), size=ROWS
    )


@blueprint.get("/model/vocabulary")
def model_vocabulary() -> str:
    vocabulary = visit().learned(model_report.vocabulary, visit().tree, _query(), *_window(ROWS))
    return _show("model_vocabulary.html", result=vocabulary, size=ROWS)


@blueprint.get("/sources")
def sources_view() -> str:
    desk = visit().desk
    return _show("sources.html", checkups=desk.checkups(), is_running=daemon_is_running(desk.config))


@blueprint.get("/progress")
def progress() -> str:
    here = visit()
    outlook = gate_summary_of(here.account, here.tree)
    return _show("progress.html", trends=here.placed(trends, here.tree), outlook=outlook, chart=chart)
