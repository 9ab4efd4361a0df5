"""Without its apostrophe, "the back door's locked" would be about all the doors."""

from dataclasses import replace

from roomtone_hub.language.language import Language
from roomtone_hub.understanding.pipeline import Request, Rest
from roomtone_hub.understanding.plan import Plan


class Contractions:
    def __init__(self, language: Language) -> None:
        wording = language.wording_of(__file__)
        self._short, self._in_full = wording.pattern("short"), wording.data["in_full"]

    def plan(self, request: Request, rest: Rest) -> Plan:
        """Free text stays as it was said."""
        text = request.text
        if (written_out := self._short.sub(self._in_full, text)) == text:
            return rest(text)
        plan = rest(written_out)
        return rest(text) if plan.is_whole and plan.has_free_text else replace(plan, text=text)
