"""The assistant's English: its prompts, its own few replies and its word lists."""

from hub.understanding.language import Wording

WORDING = Wording(__file__, "en")
pattern = WORDING.pattern
