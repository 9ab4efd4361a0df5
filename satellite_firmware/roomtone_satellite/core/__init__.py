"""A satellite's behaviour, in the Python that MicroPython shares.

A board calls `Satellite.hear`, `Player.fill` and `Satellite.add_music` for each block of audio, and
runs a `HubLink`. Outside the link and music, time is counted in that audio, which cannot jump.
"""
