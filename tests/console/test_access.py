"""Who gets in, and what they may change."""

import re
import ssl

import pytest

from coordinator.setup.authority import Authority
from coordinator.setup.renewal import reissue
from tests.console.client import ask, cookie, issue
from tests.service.rig import say


@pytest.fixture
def url(running):
    return running.coordinator.contact.url


def test_every_route_needs_a_login_and_a_viewer_can_only_read(running, url):
    viewer = issue(running.coordinator, "vic", "viewer")
    paths = ask(url, "GET", "/openapi.json").json["paths"]
    routes = [
        (method.upper(), re.sub(r"{\w+}", "1234", path))
        for path, methods in paths.items()
        for method in methods
        if path.startswith("/api/") and not path.endswith("/session")
    ]
    assert len(routes) > 20
    for method, path in [*routes, ("POST", "/teach/preview")]:
        assert ask(url, method, path, {}).status == 401, path
        refused = ask(url, method, path, {}, viewer).status == 403
        assert refused == (method != "GET" or path.endswith("/tokens")), path
    for page in [
        "/",
        "/incidents/1234",
        "/network",
        "/vendors",
        "/failures",
        "/teach",
        "/teach/1234",
    ]:
        assert ask(url, "GET", page, Accept="text/html").headers["Location"].startswith("/login")


def test_only_our_own_pages_can_use_the_cookie_to_change_things(running, url):
    granted = cookie(url, token := issue(running.coordinator, "ada"))
    assert "HttpOnly" in granted
    session, silence = granted.partition(";")[0], {"scope": "s01", "duration": "1h"}

    def post(**headers):
        return ask(url, "POST", "/api/v1/silences", silence, Cookie=session, **headers)

    assert post().status == 403
    assert post(Corrobit_Console="1", Sec_Fetch_Site="same-site").status == 403
    assert post(Corrobit_Console="1", Corrobit_User="somebody else").json["by"] == "ada"
    assert ask(url, "POST", "/api/v1/session", {"token": token}).status == 403
    assert ask(url, "POST", "/api/v1/tokens", {"name": "more"}, token).status == 403

    ask(url, "DELETE", "/api/v1/session", Cookie=session, Corrobit_Console="1")
    assert post(Corrobit_Console="1").status == 401


def test_tokens_are_stored_hashed_and_revoking_ends_their_sessions(running, url):
    token = running.command("token", "Zoë").stdout.strip()
    session = cookie(url, token).partition(";")[0]
    assert ask(url, "GET", "/", Cookie=session).status == 200
    stored = b"".join(file.read_bytes() for file in (running.folder / "state").glob("corrobit.db*"))
    assert "Zoë".encode() in stored
    assert token.encode() not in stored
    assert session.partition("=")[2].encode() not in stored

    assert "has a token" in running.command("token", "Zoë", code=2).stderr
    running.command("revoke", "Zoë")
    assert ask(url, "GET", "/", Cookie=session).status == 401
    assert ask(url, "GET", "/api/v1/status", token=token).status == 401
    assert running.ask("tokens")[-1]["revoked_by"]


@pytest.mark.parametrize(
    ("path", "words"),
    [
        ("/?page=0", "page: "),
        ("/?severity=dire", "severity: "),
        ("/network?size=nan", "size: "),
        ("/incidents/%3Cb%3Eold", "no incident &#34;&lt;b&gt;old"),
        ("/nowhere", "nothing at this address"),
    ],
)
def test_a_bad_address_gets_a_page_that_says_why(running, url, path, words):
    answer = ask(url, "GET", path, token=running.coordinator.contact.token, Accept="text/html")
    assert answer.status in (400, 404)
    assert words in answer.text
    assert "default-src 'self'" in answer.headers["Content-Security-Policy"]


def test_an_outsize_body_is_refused_unread(url):
    assert ask(url, "POST", "/api/v1/session", Content_Length=str(2**30)).status == 413


def test_a_page_links_to_its_incident(running, url):
    with running.stream("power") as power:
        say(power, ("s02", 3))
        (page,) = running.wait_for(lambda: running.pager.heard("incident.page"))
    assert page["link"] == f"{url}/incidents/{page['id']}"


def test_off_loopback_the_console_takes_tls(rig):
    rig.edit("federation", http="0.0.0.0:0")
    assert "loopback only" in rig.command("serve", "--plaintext", code=2).stderr
    (made,) = rig.serve().ask("token", "ada")
    assert made["console"].startswith("https://")
    url = f"https://localhost:{made['console'].rpartition(':')[2]}"
    tls = ssl.create_default_context(cafile=rig.folder / "certs/authority.crt")
    assert "Secure" in cookie(url, made["token"], tls=tls)
    assert ask(url, "GET", "/metrics", tls=tls).status == 401
    assert ask(url, "GET", "/metrics", token=made["token"], tls=tls).status == 200
    with pytest.raises(ConnectionError):
        ask(url, "GET", "/login")

    certs, port = rig.folder / "certs", int(url.rpartition(":")[2])
    reissue(certs / "coordinator.crt", Authority.read(certs), "coordinator")
    renewed = (certs / "coordinator.crt").read_text()
    rig.wait_for(lambda: ssl.get_server_certificate(("127.0.0.1", port)) == renewed)
