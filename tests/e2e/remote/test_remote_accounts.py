"""What is cached of a remote server belongs to the credentials that it was fetched with."""

from web_server import WebServer, sites  # noqa: F401


def test_a_cached_catalog_is_used_only_with_the_same_headers(box, sites):  # noqa: F811
    server = sites(WebServer())

    def listed(token):
        entry = {**server.entry, "headers": {"Authorization": f"Bearer {token}"}}
        done = box.run("tools", "-c", box.config({"s": entry}))
        assert done.returncode == 0, done.stderr
        return [name for name in ("echo", "other") if name in done.stdout]

    assert listed("first") == ["echo"]
    server.tools = [{"name": "other", "inputSchema": {"type": "object"}}]
    assert listed("second") == ["other"]
    assert listed("first") == ["echo"]
