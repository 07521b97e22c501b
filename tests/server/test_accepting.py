"""An acceptance holds for the values that were accepted."""

from tests.samples import crd
from tests.server.pulls import settle


def limited(maximum):
    return crd("size").replace("type: string\n", "type: integer\n" + f"{' ' * 16}maximum: {maximum}\n" * bool(maximum))


async def test_an_acceptance_outlasts_moves_and_not_a_worse_value(github, server):
    async def after(*actions):
        for action in actions:
            action()
            github.seconds_ahead += 2
        await settle(github, server)
        return pull.check_runs[-1].conclusion, len(pull.comments)

    def push(maximum, above=""):
        return lambda: pull.push({"crd.yaml": above + limited(maximum)})

    def accept():
        pull.reply(pull.comments[-1], "/accept No cache is that large.", "maria")

    repository = github.create_repository("acme/operator", {"crd.yaml": limited(None)})
    repository.collaborators["maria"] = "write"
    pull = repository.open_pull({"crd.yaml": limited(5_000)})
    assert await after() == ("failure", 1)
    # The push comes before the command is carried out, and its writer never saw it.
    assert await after(accept, push(2)) == ("failure", 1)
    assert await after(push(5_000)) == ("failure", 1)
    assert await after(accept) == ("success", 1)
    assert await after(push(5_000, "# One.\n# Two.\n")) == ("success", 1)

    assert await after(push(1)) == ("failure", 2)
    assert "Changed since it was accepted" in pull.check_runs[-1].summary
    assert "maximum: 1`" in pull.comments[-1].body
    assert await after(push(1, "# One.\n")) == ("failure", 2)
    assert await after(accept) == ("success", 2)
    assert await after(push(5_000)) == ("success", 2)
