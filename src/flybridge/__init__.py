"""Flight control at the physics rate for Kerbal Space Program, over the kRPC protocol."""
