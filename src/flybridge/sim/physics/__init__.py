"""The compiled physics of one step, over every vessel at once."""
