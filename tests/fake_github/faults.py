"""The ways in which a call to GitHub goes wrong."""

import math
import time
from dataclasses import dataclass

from aiohttp import web

from tests.fake_github.records import Refusal, invalid


@dataclass
class Fault:
    operation: str
    how: int | str
    times: int
    after: bool
    installation: int | None
    wait: int
    skip: int
    only_writes: bool

    def strikes(self, call):
        if self.operation not in ("*", call.operation) or self.installation not in (None, call.installation):
            return False
        if self.only_writes and not call.writes:
            return False
        self.skip -= 1
        if self.skip >= 0:
            return False
        self.times -= 1
        return self.times >= 0

    def response(self, call):
        """None for a reset connection."""
        match self.how:
            case "reset":
                return None
            case "primary-limit":
                reset = str(math.ceil(time.time() + self.wait))
                headers = {"x-ratelimit-limit": "5000", "x-ratelimit-remaining": "0", "x-ratelimit-reset": reset}
                message = "API rate limit exceeded"
                if call.operation == "graphql":
                    errors = [{"type": "RATE_LIMITED", "message": message}]
                    return web.json_response({"errors": errors}, headers=headers)
                return Refusal(403, message, headers=headers).response()
            case "secondary-limit":
                headers = {"retry-after": str(self.wait)} if self.wait else {}
                return Refusal(403, "You have exceeded a secondary rate limit.", headers=headers).response()
            case "timeout":  # GraphQL's own way to say that it gave up.
                errors = [{"message": "Something went wrong while executing your query."}]
                return web.json_response({"data": None, "errors": errors})
            case "diff-too-large":
                errors = [{"resource": "Comparison", "field": "diff", "code": "not_available"}]
                return Refusal(422, "Server Error: Sorry, this diff is taking too long to generate.", errors).response()
            case 422:
                return invalid("Line could not be resolved").response()
            case int(status) if status >= 500:
                return web.Response(status=status, text="<html>Unicorn!</html>", content_type="text/html")
        return Refusal(self.how, "Refused").response()
