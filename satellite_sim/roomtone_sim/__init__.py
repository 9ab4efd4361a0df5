"""Rooms, people, noise and bad Wi-Fi around the real satellite code."""
