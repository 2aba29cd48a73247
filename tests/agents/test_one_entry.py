"""What the model is told of the servers behind one entry."""

from scene import ALL


def test_the_first_conversation_gets_instructions_and_is_told_what_is_broken(scene, agent):
    commands = {
        **scene.servers.commands("everything", "python"),
        "ledger": ["sh", "-c", "echo the database is locked >&2; exit 3"],
    }
    scene.add_behind_stdio(agent, commands)
    text = scene.user.converse(agent).await_tools([(ALL, "python_pid")]).text
    assert "Divide only by numbers that are not zero." in text
    assert "ledger" in text and "the database is locked" in text
    assert scene.servers.starts() == {"everything": 1, "python": 1}
