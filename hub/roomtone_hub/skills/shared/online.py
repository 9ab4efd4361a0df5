"""What the built-in skills that use the internet share."""

from collections.abc import Callable

from roomtone_hub.actions.skill import Skill
from roomtone_hub.language.language import Language
from roomtone_hub.skills.shared.fetching import Service
from roomtone_hub.support.health import Status

ANSWER_WITHIN_S = 2.3  # for a calendar or a mailbox, so that a reason is heard within 3 s
REFUSED_RETRY_S = 1800  # their servers ban an address for repeated bad logins


class OnlineSkill(Skill):
    """It is off until the config file has a section that is named as the skill is."""

    fetched = True

    def __init__(self, language: Language, is_set_up: bool) -> None:
        super().__init__(language)
        self.off = None if is_set_up else self.wording.say("not_set_up")
        data = self.wording.data
        self.service = Service(self.id, data["service"], data["cure"], language)

    def health_checks(self) -> list[Callable[[], Status]]:
        return [] if self.off else [self.service.status]
