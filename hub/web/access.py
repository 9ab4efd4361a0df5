"""The files in the data folder through which a client on this machine finds the API."""

TOKEN_FILE = "api-token"
ADDRESS_FILE = "api-address"  # there while the hub runs; the config may say "any free port"
