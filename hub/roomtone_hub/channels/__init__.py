"""Ways to reach the hub other than a satellite or the web."""
