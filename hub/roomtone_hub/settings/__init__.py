"""Changing the settings of a running hub. The config file stays their one source."""
