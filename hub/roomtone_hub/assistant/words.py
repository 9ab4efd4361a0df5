"""The assistant's prompts, its own few replies and its patterns."""

from roomtone_hub.language.language import Language, Wording


def assistant_wording(language: Language) -> Wording:
    return language.wording_of(__file__)
