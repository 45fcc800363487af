"""Control mathematics: plain numbers in, commands out. It does no I/O and knows no host."""
