"""One module per command, with a function of its name. They import lazily, for a quick --help."""
