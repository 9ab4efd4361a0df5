"""What a client needs to find the API on this machine, and to say what it is."""

TOKEN_FILE = "api-token"
ADDRESS_FILE = "api-address"  # there while the hub runs; the config may say "any free port"
CHANNEL_HEADER = "Roomtone-Channel"  # with "mcp", a request has only an agent's rights
