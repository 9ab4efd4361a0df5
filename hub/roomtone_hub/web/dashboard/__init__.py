"""The routes behind the web page."""
