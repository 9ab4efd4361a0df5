"""A second try, by an LLM, at words about the house that no skill understood."""
