"""The kRPC server: services declared from type hints, the codec, streams and transports."""
