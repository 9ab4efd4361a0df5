"""A satellite's behaviour, in the Python that MicroPython shares.

A board calls `Satellite.hear` and `Player.fill` for each block of audio, and runs `keep_link`.
Outside the link, time is counted in that audio, so there is no clock to wrap or jump.
"""
