"""The Flask application: what happens around every view and action."""

from __future__ import annotations

import logging
from typing import Any

from flask import Flask, abort, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import HTTPException

from itmd.errors import InputError, ItmdError, describe
from itmd.web import actions, views, wording
from itmd.web.state import PageState, RequestContext

log = logging.getLogger(__name__)

MAX_REQUEST_BYTES = 64 * 1024
_COMPLAINTS = {
    404: "There is no such view.",
    413: "That is more than the page takes. Shorten it and try again.",
}


def create_app(desk: PageState) -> Flask:
    app = Flask(__name__)
    app.config.update(MAX_CONTENT_LENGTH=MAX_REQUEST_BYTES)
    app.jinja_options = {"finalize": wording.harmless, "trim_blocks": True, "lstrip_blocks": True}
    app.jinja_env.filters.update(wording.FILTERS)
    app.jinja_env.globals.update(desk=desk, link=views.link)
    app.register_blueprint(views.blueprint, url_prefix="/in/<place>")
    app.register_blueprint(actions.blueprint, url_prefix="/in/<place>")
    app.register_error_handler(Exception, _complain)

    @app.get("/")
    def home() -> ResponseReturnValue:
        return redirect(url_for("views.ask", place=next(iter(desk.places))))

    @app.url_value_preprocessor
    def begin_visit(endpoint: str | None, values: dict[str, Any] | None) -> None:
        if values and (place := values.pop("place", None)):
            if place not in desk.places:
                abort(404)
            g.visit = RequestContext(desk, place, is_patient=views.is_refresh())

    @app.url_defaults
    def stay_in_place(endpoint: str, values: dict[str, Any]) -> None:
        if "visit" in g and app.url_map.is_endpoint_expecting(endpoint, "place"):
            values.setdefault("place", g.visit.place)

    @app.before_request
    def refuse_changes_in_a_dry_run() -> None:
        if desk.read_only and request.method == "POST":
            raise InputError("This is a dry run, so nothing can be changed. Start `itmd run` without --dry-run.")

    @app.teardown_request
    def end_visit(_: BaseException | None) -> None:
        if "visit" in g:
            g.visit.account.close()

    return app


def _complain(error: Exception) -> ResponseReturnValue:
    if isinstance(error, HTTPException):
        status = error.code or 400
        problem = _COMPLAINTS.get(status, "The page did not understand that request. Reload it and try again.")
    else:
        status, problem = 400 if isinstance(error, InputError) else 500, describe(error)
        if not isinstance(error, ItmdError):
            log.error("page: %s", problem)
            log.debug("where it happened", exc_info=error)
    return render_template("problem.html", problem=problem), status
