"""Flight programs. Each is an ordinary kRPC client: it sees what a user's script sees."""
