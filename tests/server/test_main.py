import socket

from tests.server.postgres import PASSWORD


async def refusal(server):
    await server.spawn()
    assert await server.exit_status() == 2
    (line,) = [line for line in server.output.splitlines() if not line.startswith("{")]
    return line


async def test_a_worker_refuses_sqlite(new_server):
    assert "PostgreSQL" in await refusal(new_server("worker"))


async def test_a_second_server_is_refused_the_port_and_the_sqlite_file(server, new_server):
    assert "cannot listen" in await refusal(new_server(PORT=server.url.rpartition(":")[2]))
    assert "another server is using" in await refusal(new_server())


async def test_a_bad_key_is_one_line(new_server):
    assert "private key" in await refusal(new_server(PRIVATE_KEY="not a key"))


async def test_a_database_that_is_away_is_one_line_without_its_password(new_server):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        url = f"postgresql://review:{PASSWORD}@127.0.0.1:{unheard.getsockname()[1]}/queue"
        server = new_server(DATABASE_URL=url)
        line = await refusal(server)
    assert "cannot open the database" in line
    assert PASSWORD not in server.output
