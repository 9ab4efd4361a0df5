"""The assistant's English: its prompts, its own few replies and its word lists."""

from roomtone_hub.language.language import Wording

WORDING = Wording(__file__, "en")
pattern = WORDING.pattern
