"""The sentences and replies of home-assistant-intents, for every language that it has."""
