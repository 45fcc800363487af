"""What the game's part modules do in flight. Each owns its rows, and acts on command."""
