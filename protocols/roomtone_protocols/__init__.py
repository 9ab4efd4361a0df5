"""Events and their wire forms."""
