"""Commands about the conversation itself: its persona, moving it here, and starting afresh."""

from collections.abc import Mapping
from dataclasses import replace

from roomtone_hub.actions.skill import Outcome, Skill
from roomtone_hub.assistant.personas import Personas
from roomtone_hub.assistant.sessions import Sessions
from roomtone_hub.home.asker import Asker
from roomtone_hub.home.house import House
from roomtone_hub.language.language import Language
from roomtone_hub.language.names import plain_names
from roomtone_hub.language.patterns import Reader
from roomtone_hub.skills.shared.readers import room_reader
from roomtone_hub.understanding.plan import Completeness, Step


class ConversationSkill(Skill):
    id = "conversation"
    joins_conversation = False

    def __init__(
        self, language: Language, house: House, personas: Personas, sessions: Sessions
    ) -> None:
        super().__init__(language)
        self._house, self._personas, self._sessions = house, personas, sessions

    def readers(self) -> Mapping[str, Reader]:
        return {
            "persona": plain_names(self.language, tuple(self._personas.by_name)).read,
            "room": room_reader(self.language, self._house),
        }

    def interpret(self, step: Step, room: str) -> tuple[Step, Completeness]:
        slots = dict(step.slots)
        names = slots.get("persona") or slots.get("room") or [None]
        return replace(step, name=names[0]), Completeness.CLOSED

    def foresee(self, step: Step, room: str) -> Outcome:
        say = self.wording.say
        match step.intent:
            case "conversation.persona" if step.name:
                persona = self._personas.by_name[step.name]
                greeting = persona.greeting if persona.speaks(self.language.code) else ""
                return Outcome(greeting or say("switched"))
            case "conversation.persona":
                return Outcome(say("usual"))
            case "conversation.query":
                name = self._personas.name_for(step.asker or Asker(room))
                everyone = self.language.listed(list(self._personas.by_name))
                return Outcome(say("personas", name=name, all=everyone))
            case "conversation.move":
                return Outcome(say("moved"))
        return Outcome(say("afresh"))

    async def carry_out(self, step: Step, room: str) -> Outcome:
        asker = step.asker or Asker(room)
        match step.intent:
            case "conversation.persona":
                await self._personas.choose(asker, step.name)
            case "conversation.reset":
                await self._sessions.delete(asker)
            case "conversation.move":
                session = self._sessions.elsewhere(asker, step.name)
                if not session:
                    return Outcome(self.wording.say("nothing_to_move"), failed=True)
                self._sessions.move(session, asker)
        return self.foresee(step, room)
