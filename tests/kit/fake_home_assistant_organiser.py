"""Home Assistant's to-do lists and calendars, as its own components serve them."""

from datetime import datetime
from itertools import count

from aiohttp import web

from tests.kit.fake_home_assistant import TOKEN, FakeHomeAssistant

LIST, CALENDAR = "todo.shopping", "calendar.family"


class TodoItems:
    """Its ids are never used twice, and two items may have the same words."""

    def __init__(self):
        self.items, self._uids = {}, count()

    def open(self):
        return {uid: text for uid, (text, status) in self.items.items() if status == "needs_action"}

    def add(self, text):
        self.items[f"uid-{next(self._uids)}"] = text.strip(), "needs_action"

    def update(self, uid, status=None, rename=None):
        text, before = self.items[uid]
        self.items[uid] = rename or text, status or before


class FakeOrganiser(FakeHomeAssistant):
    def __init__(self):
        super().__init__()
        self.todo, self.events, self.commands = TodoItems(), [], []
        self.add(LIST, "0", exposed=False, supported_features=127)
        self.add(CALENDAR, "off", exposed=False, supported_features=7)

    def routes(self):
        def guarded(handler):
            async def serve(request):
                if request.headers.get("Authorization") != f"Bearer {TOKEN}":
                    raise web.HTTPUnauthorized
                return web.json_response(await handler(request))

            return serve

        return [
            *super().routes(),
            web.get("/api/states/{entity}", guarded(self._state)),
            web.get(f"/api/calendars/{CALENDAR}", guarded(self._events)),
            web.post("/api/services/todo/{service}", guarded(self._todo)),
        ]

    async def _state(self, request):
        if request.match_info["entity"] not in self.entities:
            raise web.HTTPNotFound
        return self.entities[request.match_info["entity"]]

    async def _events(self, request):
        first, last = (datetime.fromisoformat(request.query[key]) for key in ("start", "end"))

        def moment(written):
            return datetime.fromisoformat(written.get("dateTime") or f"{written['date']}T00:00Z")

        return [
            it for it in self.events if moment(it["start"]) < last and moment(it["end"]) > first
        ]

    async def _todo(self, request):
        service, data = request.match_info["service"], await request.json()
        if (service == "get_items") != ("return_response" in request.query):
            raise web.HTTPBadRequest
        if service == "get_items":
            # A list that has not loaded yet gives no items, and no error.
            items = {} if self.entities[LIST]["state"] == "unknown" else self.todo.items
            listed = [
                {"uid": uid, "summary": text, "status": status}
                for uid, (text, status) in items.items()
                if status == data["status"]
            ]
            return {"changed_states": [], "service_response": {LIST: {"items": listed}}}
        if service == "add_item":
            self.todo.add(data["item"])
        elif data["item"] in self.todo.items:
            self.todo.update(data["item"], data["status"])
        else:
            raise web.HTTPBadRequest
        return []

    async def _answer(self, socket, message):
        if not message["type"].startswith("calendar/event/"):
            return await super()._answer(socket, message)
        self.commands.append({key: value for key, value in message.items() if key != "id"})
        return {"success": True, "result": None}
