"""What the built-in skills that use the internet share."""

from roomtone_hub.actions.schema_skill import Skill
from roomtone_hub.language.language import Wording
from roomtone_hub.skills.shared.fetching import Service


class OnlineSkill(Skill):
    """It is off until the config file has a section that is named as the skill is."""

    fetched = True

    def __init__(self, module_file: str, is_set_up: bool) -> None:
        self.wording = Wording(module_file, "en")
        self.off = None if is_set_up else self.wording.say("not_set_up")
        data = self.wording.data
        self.description, self.examples = data["description"], data["examples"]
        self.service = Service(self.id, data["service"], data["cure"])
