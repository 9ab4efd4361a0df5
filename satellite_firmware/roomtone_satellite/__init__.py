"""What runs on a satellite."""
