"""The built-in host: a simulator of the game's flight physics."""
