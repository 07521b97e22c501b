"""The endpoints of the App itself: tokens, deliveries, and registration from a manifest."""

import html
import json
import secrets
import time

from aiohttp import web
from yarl import URL

from tests.fake_github import shapes
from tests.fake_github.records import BOT, Caller, Refusal
from tests.fake_github.routing import endpoint, existing

TOKEN_SECONDS = 3600


@endpoint("GET /app", "apps/get-authenticated", "jwt")
def get_app(asked):
    return web.json_response(shapes.app(asked.github))


@endpoint("POST /app/installations/{installation_id}/access_tokens", "apps/create-installation-access-token", "jwt")
def create_token(asked):
    github = asked.github
    installation = existing(github.installations.get(int(asked.installation_id)))
    token = f"ghs_{secrets.token_urlsafe(48)}"
    replicated = (time.monotonic() + lag for lag in (installation.token_lag, installation.permission_lag))
    github.tokens[token] = Caller(BOT, installation, github.time() + TOKEN_SECONDS, *replicated)
    reply = {"token": token, "expires_at": github.now(TOKEN_SECONDS), "permissions": installation.permissions}
    return web.json_response(reply, status=201)


@endpoint("GET /app/hook/deliveries", "apps/list-webhook-deliveries", "jwt")
def list_deliveries(asked):
    query = asked.http.query
    lowest, highest = {"success": (200, 399), "failure": (400, 599), None: (0, 599)}[query.get("status")]
    newest = float(query.get("cursor", "inf"))
    found = [sent for sent in asked.github.deliveries[::-1] if sent.id <= newest and lowest <= sent.status <= highest]
    headers = asked.next_link(cursor=found[asked.per_page].id) if len(found) > asked.per_page else {}
    return web.json_response([shapes.delivery(sent) for sent in found[: asked.per_page]], headers=headers)


@endpoint("GET /app/hook/deliveries/{delivery_id}", "apps/get-webhook-delivery", "jwt")
def get_delivery(asked):
    sent = _delivery(asked)
    headers = {"X-GitHub-Event": sent.event.name, "X-GitHub-Delivery": sent.event.guid}
    exchange = {"request": {"headers": headers, "payload": sent.event.payload}}
    return web.json_response(shapes.delivery(sent) | exchange | {"response": {"headers": {}, "payload": ""}})


@endpoint("POST /app/hook/deliveries/{delivery_id}/attempts", "apps/redeliver-webhook-delivery", "jwt")
def redeliver(asked):
    asked.github.send_in_background(_delivery(asked).event)
    return web.json_response({}, status=202)


def _delivery(asked):
    return existing(next((sent for sent in asked.github.deliveries if sent.id == int(asked.delivery_id)), None))


@endpoint("POST /app-manifests/{code}/conversions", "apps/create-from-manifest", "none")
def convert_manifest(asked):
    github = asked.github
    if asked.code not in github.manifest_codes:
        raise Refusal(404, "Not Found")
    github.manifest_codes.remove(asked.code)
    credentials = {"client_id": "Iv1.test", "client_secret": secrets.token_hex(20), "pem": github.private_key}
    secret = github.webhook_secret if github.issues_webhook_secret else None
    return web.json_response(shapes.app(github) | credentials | {"webhook_secret": secret}, status=201)


@endpoint("PATCH /app/hook/config", "apps/update-webhook-config-for-app", "jwt")
def update_hook(asked):
    asked.github.webhook_secret = asked.body.get("secret", asked.github.webhook_secret)
    return web.json_response({"content_type": "json", "secret": "********"})


def web_pages(github):
    """The pages of the web host that a browser passes when it registers an App."""

    async def take_manifest(request):
        manifest = json.loads((await request.post())["manifest"])
        hook = manifest.get("hook_attributes", {"url": "none needed"})
        if not (manifest.get("url") and hook.get("url") and isinstance(manifest.get("default_events", []), list)):
            raise web.HTTPUnprocessableEntity(text="Invalid GitHub App configuration")
        github.manifests.append(manifest)
        confirm = URL(f"/settings/apps/{len(github.manifests) - 1}/create").with_query(request.query)
        name = html.escape(manifest.get("name", ""))
        form = f'<form method="post" action="{html.escape(str(confirm))}"><button>Create GitHub App</button></form>'
        return web.Response(text=f"<!doctype html><title>GitHub</title><h1>{name}</h1>{form}", content_type="text/html")

    async def create(request):
        code = secrets.token_hex(20)
        github.manifest_codes.add(code)
        manifest = github.manifests[int(request.match_info["index"])]
        raise web.HTTPFound(URL(manifest["redirect_url"]).update_query({**request.query, "code": code}))

    return [
        web.post("/settings/apps/new", take_manifest),
        web.post("/organizations/{organization}/settings/apps/new", take_manifest),
        web.post("/settings/apps/{index}/create", create),
    ]
