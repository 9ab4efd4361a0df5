"""One exchange with a person: listen, decide, speak."""
