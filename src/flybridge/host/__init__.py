"""The port: what a host (the simulator, or the real game) gives to the services."""
