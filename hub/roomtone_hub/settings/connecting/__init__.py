"""Checking each outside service before it is saved, for the page and for `roomtone connect`."""
