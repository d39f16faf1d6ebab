"""The OAuth token endpoint and IAM's generateAccessToken. Signatures are not verified."""

import base64
import json
from typing import Any

from sandbox.emulator.documents import Json, now
from sandbox.emulator.errors import invalid
from sandbox.emulator.names import name_of
from sandbox.emulator.routing import Call, Routes

routes = Routes("iamcredentials")

_LIFETIME = 3600


def token_for(principal: str) -> str:
    return f"sandbox-token-for-{principal}"


def exchange(form: Any) -> tuple[int, Json]:
    """Trade a service account's signed assertion, or a user's refresh token, for an access token."""
    try:
        if form["grant_type"] == "refresh_token":
            principal = form["client_id"]
        else:
            claims = form["assertion"].split(".")[1]
            principal = json.loads(base64.urlsafe_b64decode(claims + "=="))["iss"]
    except (IndexError, KeyError, TypeError, ValueError):
        return 400, {"error": "invalid_grant", "error_description": "Expected a JWT or a refresh token."}
    return 200, {"access_token": token_for(principal), "expires_in": _LIFETIME, "token_type": "Bearer"}


@routes.on("POST", "projects/-/serviceAccounts/*", verb="generateAccessToken")
def generate_access_token(call: Call) -> Json:
    if not call.sent.get("scope"):
        raise invalid("Scope required.")
    # google-auth cannot parse fractions of a second here.
    return {"accessToken": token_for(name_of(call.id)), "expireTime": now(_LIFETIME)[:19] + "Z"}
