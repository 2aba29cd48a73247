"""What becomes of a call that its server answers with an error of its own."""

from scripted import Scripted
from web_server import WebServer, sites  # noqa: F401


def test_an_error_about_a_tools_own_session_id_does_not_repeat_the_call(box, sites):  # noqa: F811
    server = sites(WebServer())
    error = {"code": -32602, "message": "Saved the page, but session id 7 has no browser"}
    server.overrides["tools/call"] = lambda request: request.respond(
        400, {"jsonrpc": "2.0", "id": request.message["id"], "error": error})
    failure = box.serve({"s": server.entry}).fail("s_echo")
    assert (len(server.received("tools/call")), len(server.received("initialize"))) == (1, 1)
    assert (failure["rpc_error"], failure["may_have_run"]) == (error, True)


def test_a_secret_in_an_errors_data_is_masked_where_mcpkeep_quotes_it(box):
    script = """
        refusal = {"code": 1, "message": "bad key", "data": [os.environ["API_KEY"]]}
        server.handlers["tools/call"] = lambda request: send(id=request["id"], error=refusal)
        """
    service = box.serve({"s": Scripted(box, "s", script, env={"API_KEY": "sk-0123456"}).entry})
    assert 'reported error 1: bad key ["**********"]' in service.fail("s_echo")["error"]
