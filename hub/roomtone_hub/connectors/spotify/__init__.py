"""Spotify: its Web API for names, and go-librespot for audio (docs/guide/music.md)."""
