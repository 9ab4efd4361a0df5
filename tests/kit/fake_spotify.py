"""Spotify's accounts service and Web API. A request that its reference rules out is a failure."""

import asyncio
import base64
import hashlib
import json
from urllib.parse import parse_qsl

import httpx

from roomtone_hub.connectors.spotify.account import SCOPES, SpotifyLogin, write_login

CLIENT_ID = "0123456789abcdef0123456789abcdef"
TRACK_MS = 200_000

_READ, _MODIFY = "user-read-playback-state", "user-modify-playback-state"
# As in Spotify's OpenAPI description. By operation: its scope, the parameters that it needs, and
# those that it may have.
OPERATIONS = {
    "GET /search": (None, {"q", "type"}, {"limit", "offset", "market"}),
    "GET /me": (None, set(), set()),
    "GET /me/playlists": ("playlist-read-private", set(), {"limit", "offset"}),
    "GET /me/tracks": ("user-library-read", set(), {"limit", "offset", "market"}),
    "GET /me/player": (_READ, set(), {"market", "additional_types"}),
    "GET /me/player/devices": (_READ, set(), set()),
    "GET /me/player/queue": (f"{_READ} user-read-currently-playing", set(), set()),
    "POST /me/player/queue": (_MODIFY, {"uri"}, {"device_id"}),
    "PUT /me/player": (_MODIFY, set(), set()),
    "PUT /me/player/play": (_MODIFY, set(), {"device_id"}),
    "PUT /me/player/pause": (_MODIFY, set(), {"device_id"}),
    "POST /me/player/next": (_MODIFY, set(), {"device_id"}),
    "POST /me/player/previous": (_MODIFY, set(), {"device_id"}),
    "PUT /me/player/seek": (_MODIFY, {"position_ms"}, {"device_id"}),
    "PUT /me/player/shuffle": (_MODIFY, {"state"}, {"device_id"}),
    "PUT /me/player/repeat": (_MODIFY, {"state"}, {"device_id"}),
    "PUT /me/player/volume": (_MODIFY, {"volume_percent"}, {"device_id"}),
}


def item(kind, name, artist=None):
    uri = f"spotify:{kind}:{name.replace(' ', '')}"
    album = {"album": item("album", f"With {name}")} if kind == "track" else {}
    return {
        "name": name,
        "uri": uri,
        **({"duration_ms": TRACK_MS} if kind == "track" else {}),
        **album,
        **({"artists": [{"name": artist}]} if artist else {}),
    }


CATALOGUE = {
    "track": [
        item("track", "Yesterday", "The Beatles"),
        item("track", "Queen", "Perfume Genius"),
        item("track", "Killer Queen", "Queen"),
        item("track", "Jazz", "Mick Jenkins"),
    ],
    "artist": [item("artist", "Yesterday"), item("artist", "Queen")],
    "album": [item("album", "Abbey Road", "The Beatles")],
    "playlist": [item("playlist", "Late Night Jazz")],
}


def sign_in(home):
    login = SpotifyLogin(client_id=CLIENT_ID, refresh_token="refresh-0", signed_in_at=home.start)
    write_login(home.config.data_dir, login)


class FakeSpotify:
    def __init__(self):
        self.devices = [{"id": "hifi", "name": "Hi-Fi", "volume_percent": 40}]
        self.active, self.is_playing = None, False
        self.modes = {"shuffle": "false", "repeat": "off"}  # they outlast what is playing
        self.item, self.queue, self._progress = CATALOGUE["track"][0], [], (0, 0)
        self.commands, self.requests = [], []
        self.replies = {}  # by operation, in place of the usual ones
        self.refreshes, self.token, self.challenge = 0, None, None
        self.on_play = None
        self.librespots = set()  # the ids of the devices that are go-librespot 0.9

    @property
    def progress_ms(self):
        position_ms, at = self._progress
        since_s = asyncio.get_running_loop().time() - at if self.is_playing else 0
        return (position_ms + round(1000 * since_s)) % TRACK_MS

    @progress_ms.setter
    def progress_ms(self, position_ms):
        self._progress = position_ms, asyncio.get_running_loop().time()

    def client(self):
        return httpx.AsyncClient(transport=httpx.MockTransport(self._handle))

    async def _handle(self, request):
        operation = f"{request.method} {request.url.path.removeprefix('/v1')}"
        self.requests.append(operation)
        if isinstance(reply := self.replies.get(operation), Exception):
            raise reply
        if request.url.host == "accounts.spotify.com":
            return reply or self._tokens(dict(parse_qsl(request.content.decode())))
        self._check(operation, query := dict(request.url.params))
        if request.headers["Authorization"] != f"Bearer {self.token}":
            return httpx.Response(401, json={"error": {"status": 401, "message": "expired"}})
        if reply:
            return reply
        if request.method == "GET":
            found = self._get(operation.removeprefix("GET "), query)
            return httpx.Response(200, json=found) if found else httpx.Response(204)
        return await self._command(operation, query, json.loads(request.content or "{}"))

    def _check(self, operation, query):
        scope, needed, optional = OPERATIONS[operation]
        assert scope is None or set(scope.split()) <= set(SCOPES.split())
        assert int(query.get("position_ms", 0)) >= 0
        assert query.get("uri", "spotify:track:").startswith(("spotify:track:", "spotify:episode:"))
        assert needed <= query.keys() <= needed | optional
        assert int(query.get("limit", 1)) <= (10 if operation == "GET /search" else 50)
        states = ("track", "context", "off") if "repeat" in operation else ("true", "false")
        assert query.get("state", states[0]) in states
        assert 0 <= int(query.get("volume_percent", 0)) <= 100

    def _tokens(self, form):
        assert form["client_id"] == CLIENT_ID
        if form["grant_type"] == "authorization_code":
            digest = hashlib.sha256(form["code_verifier"].encode()).digest()
            proof = base64.urlsafe_b64encode(digest).decode().rstrip("=")
            is_good = (form["code"], proof) == ("the-code", self.challenge)
        else:
            is_good = form["refresh_token"] == f"refresh-{self.refreshes}"
        if not is_good:
            return httpx.Response(400, json={"error": "invalid_grant"})
        self.refreshes += 1
        self.token, refresh = f"access-{self.refreshes}", f"refresh-{self.refreshes}"
        tokens = {"access_token": self.token, "refresh_token": refresh, "expires_in": 3600}
        return httpx.Response(200, json=tokens)

    def _get(self, path, query):
        if path == "/search":
            words = set(query["q"].lower().split())
            return {
                f"{kind}s": {
                    "items": [None]
                    + [one for one in CATALOGUE[kind] if words & set(one["name"].lower().split())]
                }
                for kind in query["type"].split(",")
            }
        if path == "/me/player":
            device = next((one for one in self.devices if one["id"] == self.active), None)
            playback = {"is_playing": self.is_playing, "item": self.item}
            playback["progress_ms"] = self.progress_ms
            playback |= {f"{mode}_state": state for mode, state in self.modes.items()}
            return device and {"device": device, **playback}
        if path == "/me/player/queue":
            return {"currently_playing": self.active and self.item, "queue": self.queue}
        playlists = [item("playlist", "Road Trip")]
        if "playlist-read-collaborative" in SCOPES.split():
            playlists.append(item("playlist", "Family Mix"))
        listed = [one for one in self.devices if not one.get("is_restricted")]
        return {
            "/me": {"id": "jo"},
            "/me/player/devices": {"devices": listed},
            "/me/playlists": {"items": playlists, "total": len(playlists)},
            "/me/tracks": {"items": [{"track": CATALOGUE["track"][0]}], "total": 1},
        }[path]

    async def _command(self, operation, query, body):
        name, device = operation.rpartition("/")[2], query.pop("device_id", None)
        fields = {"uris", "context_uri", "offset"} if name == "play" else {"device_ids", "play"}
        assert body.keys() <= fields
        assert not body.get("context_uri", "").startswith("spotify:track:")
        is_ignored = "uris" in body or (name == "shuffle" and device != self.active)
        if device in self.librespots and is_ignored:
            return httpx.Response(204)
        if name == "player":
            (device,) = body["device_ids"]
        if name in ("play", "player"):
            if self.on_play:
                await self.on_play(device, self.active)
            self.active = device
        if name in self.modes:
            self.modes[name] = query["state"]
        elif name == "queue":  # behind those added before
            self.queue += [one for one in CATALOGUE["track"] if one["uri"] == query["uri"]]
        elif name == "seek" and int(query["position_ms"]) <= TRACK_MS:  # paused stays paused
            self.progress_ms = int(query["position_ms"])
        elif name in ("next", "seek"):
            self.item, self.progress_ms = self.queue.pop(0) if self.queue else self.item, 0
            self.is_playing = True
        else:
            self.progress_ms = 0 if body else self.progress_ms
            self.is_playing = name != "pause"
        self.commands.append((name, device, body or query))
        return httpx.Response(200, text="fRk2x9")  # what some of them do, in place of a 204
