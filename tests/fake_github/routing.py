"""How an endpoint is declared, and what it is given."""

from collections.abc import Callable
from typing import Any, NamedTuple

from aiohttp import web

from tests.fake_github.records import Caller, Refusal


class Endpoint(NamedTuple):
    method: str
    path: str
    operation: str
    credential: str  # "token", "jwt" or "none".
    handle: Callable


class Asked(NamedTuple):
    github: Any
    caller: Caller | None
    http: web.Request
    body: Any

    def __getattr__(self, parameter):
        return self.http.match_info[parameter]

    def repository(self, permission, level):
        found = self.github.repositories.get(f"{self.owner}/{self.repo}".lower())
        if found is None or not self.caller.sees(found):
            raise Refusal(404, "Not Found")
        self.caller.require(permission, level)
        return found

    def pull(self, level):
        return existing(self.repository("pull_requests", level).pulls.get(int(self.pull_number)))

    @property
    def per_page(self):
        return min(int(self.http.query.get("per_page", 30)), 100)

    def page(self, items):
        """The items asked for, and the headers that lead to the next ones."""
        number = int(self.http.query.get("page", 1))
        end = number * self.per_page
        return items[end - self.per_page : end], self.next_link(page=number + 1) if end < len(items) else {}

    def next_link(self, **query):
        return {"Link": f'<{self.http.url.update_query(query)}>; rel="next"'}


ENDPOINTS = []


def endpoint(route, operation, credential="token"):
    def register(handle):
        ENDPOINTS.append(Endpoint(*route.split(), operation, credential, handle))
        return handle

    return register


def existing(found):
    if found is None:
        raise Refusal(404, "Not Found")
    return found
