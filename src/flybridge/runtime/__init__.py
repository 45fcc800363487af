"""The step, and the plugins that hook into it."""
