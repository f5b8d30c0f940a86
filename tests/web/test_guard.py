import pytest

from itmd.web.guard import HEADERS

ASK = "/secret/in/home/ask"


@pytest.fixture
def page(world, site):
    world.deliver("Chess", Subject="private matter")
    world.run()
    return site(world)


@pytest.mark.parametrize(
    "path", ["/", "/in/home/ask", "/secre/in/home/ask", "/secrets/in/home/ask", "/sécret/", "/static/page.css"]
)
def test_nothing_is_served_without_the_secret(page, path):
    assert "itmd page" in page.get(path, 403).text()


@pytest.mark.parametrize("host", ["example.org", "127.0.0.1.example.org", "localhost.example.org:80", "a.localhost"])
def test_a_name_that_is_rebound_to_loopback_is_refused(page, host):
    page.request(ASK, 403, headers={"Host": host})


@pytest.mark.parametrize("host", ["127.0.0.1:9000", "localhost:1"])
def test_a_tunnel_may_end_on_any_port(page, host):
    assert "private matter" in page.request(ASK, headers={"Host": host}).text()


@pytest.mark.parametrize(
    "headers",
    [
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
        {"Origin": "http://localhost:81"},
        {"Origin": "null"},
    ],
)
def test_another_origin_changes_nothing(world, page, headers):
    page.request("messages/1/answer", 403, method="POST", data={"new": "Games"}, headers=headers)
    assert not world.run().moved


@pytest.mark.parametrize("kind", ["iframe", "script", "image", "empty"])
def test_another_origin_embeds_nothing(page, kind):
    page.request(ASK, 403, headers={"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": kind})


@pytest.mark.parametrize("path", [ASK, "/secret/", "/secret/static/page.js", "/secret/nowhere", "/wrong"])
def test_every_response_has_the_protective_headers_and_no_cookie(page, path):
    with page.client.get(path) as response:
        assert {name: response.headers.getlist(name) for name in HEADERS} == {n: [v] for n, v in HEADERS.items()}
        assert "unsafe" not in response.headers["Content-Security-Policy"]
        assert "Set-Cookie" not in response.headers


@pytest.mark.parametrize("back", ["https://example.org/", "//example.org/secret/", "/secret/\r\nX: y", ""])
def test_an_action_never_leads_away(page, back):
    response = page.client.post("/secret/in/home/messages/1/skip", data={"back": back})
    assert response.location.partition("?")[0] == ASK


def test_a_huge_request_is_refused(page):
    assert "Shorten it" in page.post("messages/1/answer", 413, typed="x" * 100_000).text()


def test_looking_changes_nothing(page):
    page.get("messages/1/answer?new=Games", 405)
    assert not page.woken
