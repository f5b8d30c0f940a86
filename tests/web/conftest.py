import pytest
from selectolax.lexbor import LexborHTMLParser
from werkzeug.test import Client

from itmd.config.loading import load_config
from itmd.web import context
from itmd.web.app import create_app
from itmd.web.guard import guarded
from itmd.web.state import PageState


class Site:
    """The page in this process. A pass runs only when a test calls `world.run()`."""

    def __init__(self, world, read_only=False):
        config, self.woken = load_config(world.config_path), []
        wakers = {name: lambda name=name: self.woken.append(name) for name in config.accounts}
        self.state = PageState(config, wakers, read_only)
        self.client = Client(guarded(create_app(self.state), "secret"))

    def request(self, path, status=200, **options):
        path = path if path.startswith("/") else f"/secret/in/home/{path}"
        response = self.client.open(path, follow_redirects=True, **options)
        assert response.status_code == status, response.text
        return LexborHTMLParser(response.text)

    def get(self, path, status=200):
        return self.request(path, status)

    def post(self, path, status=200, **form):
        return self.request(path, status, method="POST", data=form)

    def text(self, path, selector="main"):
        return " ".join(self.get(path).css_first(selector).text().split())


@pytest.fixture
def site(monkeypatch):
    """Call it with a world. Its views wait for their slow parts."""
    monkeypatch.setattr(context, "PATIENCE_SECONDS", 60)
    monkeypatch.setattr(context, "LONG_PATIENCE_SECONDS", 60)
    sites = []

    def open_site(world, **options):
        sites.append(Site(world, **options))
        return sites[-1]

    yield open_site
    for opened in sites:
        opened.state.close()
