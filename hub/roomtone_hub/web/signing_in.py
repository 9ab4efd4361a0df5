"""Routes to sign a browser in, and to list and end sign-ins (docs/reference/api.md)."""

import asyncio
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated

from fastapi import APIRouter, Header, HTTPException, Request, Response

from roomtone_hub.config.fields import Section
from roomtone_hub.web.guard import cookie_name
from roomtone_hub.web.pages import SIGN_IN_PATH
from roomtone_hub.web.sign_ins import CODE_LASTS_S, SignIns

COOKIE_LASTS_S = 400 * 86_400  # the longest that browsers allow

# Each browser also claims to be those after it.
_BROWSERS = {"Edg": "Edge", "Firefox": "Firefox", "FxiOS": "Firefox", "CriOS": "Chrome"}
_BROWSERS |= {"Chrome": "Chrome", "Safari": "Safari"}
_SYSTEMS = ("iPhone", "iPad", "Android", "Windows", "Mac", "Linux")


@dataclass
class Addresses:
    """Where a browser finds the hub: on its own computer, and from others if they can reach it."""

    here: str = ""
    elsewhere: str | None = None


@dataclass
class SignInLink:
    link: str
    phone_link: str | None  # with the same code
    expires_in_s: int = CODE_LASTS_S
    phone_picture: str | None = None  # `phone_link` as a QR code, in a data: URL


@dataclass
class SignedIn:
    id: str
    browser: str
    since: datetime
    current: bool


class RedeemRequest(Section):
    code: str


def new_link(sign_ins: SignIns, addresses: Addresses) -> SignInLink:
    """The code is in the fragment, which no proxy logs and no link preview can use up."""
    path = f"{SIGN_IN_PATH}#{sign_ins.new_code()}"
    return SignInLink(addresses.here + path, addresses.elsewhere and addresses.elsewhere + path)


def sign_in_routes(sign_ins: SignIns, addresses: Addresses) -> APIRouter:
    routes = APIRouter()

    @routes.post(SIGN_IN_PATH, include_in_schema=False)
    async def sign_in(
        redeeming: RedeemRequest,
        request: Request,
        response: Response,
        user_agent: Annotated[str, Header()] = "",
    ) -> dict[str, str]:
        given = await sign_ins.redeem(redeeming.code, _browser_name(user_agent))
        if not given:
            raise HTTPException(401, "That link has been used or has expired. Get a new one.")
        name = cookie_name(request)
        if replaced := sign_ins.with_cookie(request.cookies.get(name, "")):
            await sign_ins.end(replaced.id)
        secure = request["scheme"] == "https" or request.headers.get("origin", "")[:6] == "https:"
        response.set_cookie(name, given.cookie, COOKIE_LASTS_S, secure=secure, httponly=True)
        return {"key": given.key}

    @routes.post("/api/sign-in-links", status_code=201)
    async def make_link() -> SignInLink:
        made = new_link(sign_ins, addresses)
        made.phone_picture = made.phone_link and await asyncio.to_thread(_qr_code, made.phone_link)
        return made

    @routes.get("/api/sign-ins")
    async def signed_in(request: Request) -> list[SignedIn]:
        return [
            SignedIn(each.id, each.browser, each.since, each == request.state.sign_in)
            for each in sign_ins.all()
        ]

    @routes.delete("/api/sign-ins", status_code=204)
    async def end_all() -> None:
        await sign_ins.end(None)

    @routes.delete("/api/sign-ins/{id}", status_code=204)
    async def end(id: str, request: Request) -> None:
        own = request.state.sign_in
        if not await sign_ins.end(own.id if own and id == "current" else id):
            raise HTTPException(404, "No sign-in has that id.")

    return routes


def _qr_code(link: str) -> str:
    import segno

    return segno.make(link).svg_data_uri(scale=6, light="white")


def _browser_name(user_agent: str) -> str:
    browser = next((name for mark, name in _BROWSERS.items() if mark in user_agent), "A browser")
    return next((f"{browser} on {each}" for each in _SYSTEMS if each in user_agent), browser)
