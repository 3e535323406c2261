from support.ports import free_port


def test_every_route_needs_both_the_root_and_the_cookie(shop, serve):
    served = serve(cwd=shop.path)
    name, _, secret = served.cookie.partition("=")
    for address in ("/", "/static/page.css", "/nowhere", f"{served.project}/reasons/src/cart.py?line=2"):
        assert served.send(served.root + address).status == 403
        assert served.send(served.root + address, Cookie=f"{name}=guessed").status == 403
        for root in ("", "/run-guessed", served.root[:-1], f"{served.root}x"):
            refusal = served.send(root + address, Cookie=served.cookie)
            assert refusal.status == 403
            assert served.root not in f"{refusal.headers}{refusal.text}"
    for token in ("", "guessed", "%C3%A9%FF", "a-of-b", secret):
        assert served.send(f"/?token={token}", Cookie=served.cookie).status == 403


def test_each_run_has_its_own_token_root_and_cookie(shop, serve):
    first = serve(cwd=shop.path)
    second = serve("--port", free_port(), cwd=shop.path)
    assert first.root != second.root
    assert second.send(f"{second.root}/", Cookie=first.cookie).status == 403
    assert second.send(first.url.removeprefix(first.origin)).status == 403


def test_trading_the_token_cannot_lead_to_another_site(shop, serve):
    served = serve(cwd=shop.path)
    traded = served.send(f"//remote.invalid/?{served.url.partition('?')[2]}")
    assert traded.headers["Location"] == f"{served.base}/remote.invalid/"
    assert "HttpOnly" in traded.headers["Set-Cookie"]


def test_a_foreign_host_is_refused_even_with_the_cookie(shop, serve):
    served = serve(cwd=shop.path)
    port = served.host.partition(":")[2]
    for host in (f"remote.invalid:{port}", "127.0.0.1", "127.0.0.1:1", f"localhost.remote.invalid:{port}"):
        assert served.send(f"{served.root}/", Cookie=served.cookie, Host=host).status == 403
    assert served.send(f"{served.root}/", Cookie=served.cookie, Host=f"localhost:{port}").status == 200


def test_every_answer_has_the_policy_and_none_has_cors_headers(shop, serve):
    served = serve(cwd=shop.path)
    foreign = {"Cookie": served.cookie, "Origin": "http://remote.invalid"}
    for answer in (
        served.send(f"{served.root}/", **foreign),
        served.send(f"{served.root}/", "OPTIONS", **foreign),
        served.get("/nowhere"),
    ):
        assert answer.headers["Content-Security-Policy"].startswith("default-src 'none';")
        assert [name for name in answer.headers if name.lower().startswith("access-control")] == []


def test_a_link_changes_only_by_a_post_from_the_page(shop, serve):
    served = serve(cwd=shop.path)
    commit = f"{served.root}/commit/{shop.rounding_commit}"
    unlink = f"{commit}/unlink?conversation={shop.rounding.id}"
    assert served.get(unlink).status == 405
    assert served.send(unlink, "POST", Origin=served.origin).status == 403
    assert served.send(unlink, "POST", Cookie=served.cookie).status == 403
    for origin in ("null", "http://127.0.0.1:1", f"https://{served.host}"):
        assert served.send(unlink, "POST", Cookie=served.cookie, Origin=origin).status == 403
    assert "Remove this link" in served.get(commit).text
    assert served.send(unlink, "POST", Cookie=served.cookie, Origin=served.origin).status == 303
    assert "Remove this link" not in served.get(commit).text


def test_nonsense_in_an_address_is_the_users_mistake_and_never_our_fault(shop, serve):
    served = serve(cwd=shop.path)
    cart = f"{served.project}/file/src/cart.py"
    addresses = [
        *(f"{cart}?line={line}" for line in ("0", "-1", "x", "99", "1-", "9" * 30, "%00")),
        *(f"{cart}?at={revision}" for revision in ("--all", "HEAD", "abcdef12", "%0A")),
        *(f"/conversation/{shop.rounding.id}?message={number}" for number in ("0", "99", "99999999")),
        f"{served.project}/before/src/cart.py?line=99",
        f"{served.project}/reasons/src/cart.py",
        f"{served.project}/file/%00",
        f"{served.project}/file/src",
        f"{served.project}/folder/nowhere",
        f"/commit/{shop.first}?file=nowhere",
        "/commit/--all",
        "/conversation/%FF%00",
        "/conversation/",
        "/project/unknown/folder/",
        "/search?page=-1",
        "/search?since=0001-01-01",
        "/search?agent=unknown",
        "/search?project=/etc",
    ]
    statuses = {address: served.get(address).status for address in addresses}
    assert {address: status for address, status in statuses.items() if status not in (400, 404)} == {}
