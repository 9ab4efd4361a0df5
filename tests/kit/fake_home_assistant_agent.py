"""The fake Home Assistant with its conversation agent, which is as heedless as the real one."""

import re

from tests.kit.fake_home_assistant import FakeHomeAssistant

DEBUG, PROCESS = "conversation/agent/homeassistant/debug", "conversation/process"
# In words that Roomtone has no sentence for.
SENTENCES = {
    "HassTurnOn": r"(?:don't )?bestir the (.+)",
    "HassTurnOff": r"becalm the (.+)",
    "HassGetState": r"how fares the (.+)",
}


class FakeWithAgent(FakeHomeAssistant):
    def __init__(self):
        super().__init__()
        self.own_sentences = {}  # "trigger" or "custom", by the words
        self.processed, self.can_debug = [], True

    async def _answer(self, socket, message):
        if message["type"] == DEBUG and not self.can_debug:
            return {"success": False, "error": {"code": "unknown_command", "message": "Unknown"}}
        if message["type"] == DEBUG:
            results = [self._recognised(text) for text in message["sentences"]]
            return {"success": True, "result": {"results": results}}
        if message["type"] == PROCESS:
            assert message["agent_id"] == "conversation.home_assistant"
            self.processed.append(message["text"])
            return {"success": True, "result": {"response": await self._process(message["text"])}}
        return await super()._answer(socket, message)

    def _recognised(self, text):
        if (source := self.own_sentences.get(text)) == "trigger":
            return {"match": True, "source": source, "sentence_template": text}
        if source:
            return {"match": True, "source": source, "intent": {"name": "Own"}, "targets": {}}
        for intent, sentence in SENTENCES.items():
            if found := re.fullmatch(sentence, text):
                keys = [key for key in self.entities if key.endswith(found[1].replace(" ", "_"))]
                # One that is not exposed is matched, but is no target.
                targets = {key: {"matched": True} for key in keys if key in self.exposed}
                intent = {"name": intent}
                return {
                    "match": bool(keys),
                    "source": "builtin",
                    "intent": intent,
                    "targets": targets,
                }
        return None

    async def _process(self, text):
        found, kind, speech = self._recognised(text), "action_done", "Turned it"
        for key in found.get("targets", ()):
            if found["intent"]["name"] == "HassGetState":
                kind, speech = "query_answer", f"It is {self.entities[key]['state']}"
            else:
                states = ("unlocked", "locked") if key.startswith("lock.") else ("off", "on")
                await self.set(key, states[found["intent"]["name"] == "HassTurnOn"])
        return {
            "response_type": kind,
            "speech": {"plain": {"speech": speech}},
            "data": {"failed": []},
        }
