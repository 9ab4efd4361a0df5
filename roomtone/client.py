"""Talking to the hub that runs on this machine, through its API (docs/reference/api.md)."""

import base64
import json
import ssl
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from typing import Any, Self
from urllib.parse import quote

import httpx

from roomtone.errors import Failure
from roomtone.hub_folder import HasDataDir
from roomtone.options import checked_url
from roomtone_hub.web.access import ADDRESS_FILE, TOKEN_FILE
from roomtone_protocols.wire.invitation import Invitation

ANSWER_WITHIN_S = 60
NEXT_WORD_WITHIN_S = 600  # the hub gives up on an LLM sooner
UPDATE_WITHIN_S = 900  # the hub gives up sooner, and says why

Json = dict[str, Any]


def find_hub(config: HasDataDir, url: str | None, token: bytes | None) -> tuple[str, bytes]:
    """Return the API's address and a token for it. The owner's goes only to this machine's hub."""
    if url and not token:
        raise Failure("--url needs a token in ROOMTONE_TOKEN. Make one with `roomtone token add`.")
    if url and token:
        return checked_url(url), token
    try:
        address = (config.data_dir / ADDRESS_FILE).read_text(encoding="utf-8").strip()
        return address, token or (config.data_dir / TOKEN_FILE).read_bytes().strip()
    except FileNotFoundError:
        raise _no_hub(config) from None
    except OSError as error:
        raise Failure(
            f"Cannot read {error.filename}: {error.strerror}. Run this as the hub's user."
        ) from None


def _no_hub(config: HasDataDir) -> Failure:
    return Failure(
        f"No hub is running on {config.data_dir}. Start one with `roomtone serve`; "
        "if it was started with --config, pass the same file here."
    )


class HubClient:
    """Use it in a `with` block. Its calls block, and raise `Failure`."""

    def __init__(
        self, config: HasDataDir, url: str | None = None, token: bytes | None = None
    ) -> None:
        self._config, self._url, self._has_own_token = config, url, bool(token)
        address, token = find_hub(config, url, token)
        self._http = httpx.Client(
            base_url=f"{address}/api",
            headers={b"Authorization": b"Bearer " + token, b"Content-Type": b"application/json"},
            verify=_authorities() if address.startswith("https:") else False,
            trust_env=False,  # a proxy must never see the token or the words
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._http.close()

    def ask(self, text: str, room: str) -> Json:
        return dict(self._request("POST", "/ask", {"text": text, "room": room}).json())

    def chat(self, body: Json) -> Generator[str]:
        """Yield the reply in pieces. Closing this cancels the answer."""
        with self._streaming("POST", "/chat", body | {"stream": True}, NEXT_WORD_WITHIN_S) as reply:
            unread = b""
            for chunk in reply.iter_bytes():  # `iter_lines` would split at U+2028 too
                *lines, unread = (unread + chunk).split(b"\n")
                for event in map(json.loads, lines):
                    if event["type"] == "error":
                        raise Failure(event["detail"])
                    if event["type"] == "piece":
                        yield event["text"]

    def sessions(self) -> list[Json]:
        return list(self._request("GET", "/chat/sessions").json())

    def session(self, name: str) -> list[Json]:
        return list(self._request("GET", f"/chat/sessions/{_escaped(name)}").json())

    def delete_session(self, name: str) -> None:
        self._request("DELETE", f"/chat/sessions/{_escaped(name)}")

    def actions(self, limit: int, room: str | None = None) -> list[Json]:
        query = _query(limit=str(limit), room=room)
        return list(self._request("GET", f"/actions?{query}").json())

    def turns(self, limit: int, room: str | None = None) -> list[Json]:
        query = _query(limit=str(limit), room=room)
        return list(self._request("GET", f"/turns?{query}").json())

    def memory(
        self, method: str, path: str, body: Json | None, query: dict[str, str]
    ) -> httpx.Response:
        return self._request(method, f"/memory{path}?{_query(**query)}", body)

    def health(self) -> list[Json]:
        return list(self._request("GET", "/health").json()["parts"])

    def research(self, method: str, path: tuple[str, ...], body: Json | None) -> Any:
        escaped = "/".join(["/research", *(_escaped(part or " ") for part in path)])
        response = self._request(method, escaped, body)
        return response.json() if response.content else None

    def satellites(self) -> list[Json]:
        return list(self._request("GET", "/satellites").json())

    def readings(self, room: str | None = None) -> list[Json]:
        return list(self._request("GET", f"/readings?{_query(room=room)}").json())

    def readings_as_csv(
        self, room: str | None, since: str | None, until: str | None
    ) -> Iterator[bytes]:
        query = _query(room=room, since=since, until=until)
        with self._streaming("GET", f"/readings.csv?{query}") as response:
            yield from response.iter_bytes()

    def invite(
        self, room: str, name: str | None = None, temporary: bool = False, mqtt: bool = False
    ) -> Invitation:
        body = {"room": room, "name": name, "temporary": temporary, "mqtt": mqtt}
        return Invitation.parse(self._request("POST", "/invitations", body).json()["invitation"])

    def change_satellite(self, name: str, change: Json) -> None:
        self._request("PATCH", f"/satellites/{_escaped(name)}", change)

    def revoke(self, name: str) -> None:
        self._request("DELETE", f"/satellites/{_escaped(name)}")

    def sign_in_link(self) -> Json:
        return dict(self._request("POST", "/sign-in-links").json())

    def sign_ins(self) -> list[Json]:
        return list(self._request("GET", "/sign-ins").json())

    def end_sign_in(self, id: str | None) -> None:
        """With None, end them all."""
        self._request("DELETE", "/sign-ins" if id is None else f"/sign-ins/{_escaped(id or ' ')}")

    def firmware_versions(self) -> dict[str, str]:
        return dict(self._request("GET", "/firmware").json())

    def install_firmware(self, name: str, files: dict[str, bytes]) -> None:
        encoded = {path: base64.b64encode(content).decode() for path, content in files.items()}
        with self._streaming(
            "POST", "/firmware", {"name": name, "files": encoded}, UPDATE_WITHIN_S
        ):
            pass

    def _request(self, method: str, path: str, body: Json | None = None) -> httpx.Response:
        with self._streaming(method, path, body) as response:
            response.read()
        return response

    @contextmanager
    def _streaming(
        self, method: str, path: str, body: Json | None = None, within_s: float = ANSWER_WITHIN_S
    ) -> Iterator[httpx.Response]:
        content = json.dumps(body) if body else None
        try:
            with self._http.stream(method, path, content=content, timeout=within_s) as response:
                if response.status_code == httpx.codes.UNAUTHORIZED and self._has_own_token:
                    raise Failure("The hub refused ROOMTONE_TOKEN. It may have been revoked.")
                if not response.is_success:
                    raise Failure(_refusal(response))
                yield response
        except httpx.ConnectError as error:
            if self._url:
                raise Failure(f"Cannot reach a hub at {self._url}: {error}") from None
            raise _no_hub(self._config) from None
        except httpx.TransportError as error:
            raise Failure(f"The hub did not answer in full ({error}). See its log.") from None


def _authorities() -> ssl.SSLContext:
    """The system's, or the certificate that SSL_CERT_FILE names, such as a hub's own."""
    return ssl.create_default_context()


def _refusal(response: httpx.Response) -> str:
    if response.status_code == httpx.codes.UNAUTHORIZED:
        return f"The hub refused the token in {TOKEN_FILE}. Restart the hub."
    try:
        return str(json.loads(response.read())["detail"])
    except (ValueError, KeyError):
        return f"The hub answered: {response.reason_phrase}. See its log."


def _query(**values: str | None) -> str:
    return "&".join(f"{name}={_escaped(value)}" for name, value in values.items() if value)


def _escaped(text: str) -> str:
    return quote(text, safe="", errors="replace").replace(".", "%2E")  # ".." is a name too
