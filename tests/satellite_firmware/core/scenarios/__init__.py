"""What a person and a hub notice of the core.

Each public function is a scenario, which test_core.py runs on CPython and on MicroPython.
"""
