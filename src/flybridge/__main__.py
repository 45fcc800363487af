"""`python -m flybridge` is the `flybridge` command."""

from flybridge.cli.main import main

main()
