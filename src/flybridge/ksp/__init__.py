"""The game's files and figures: parts, bodies, crafts and saves, in plain Python."""
