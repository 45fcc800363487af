"""The process of a script: `python -m flybridge.lab.virtual ORDER`, with the order as JSON."""

from __future__ import annotations

import json
import sys

from flybridge.core.errors import InputError
from flybridge.lab.console import complain, end_start_up, start_command


def main() -> None:
    start_command()
    try:
        from flybridge.lab.virtual.supervisor import Run

        run = Run(json.loads(sys.argv[1]))
    except InputError as error:
        complain(str(error))
        sys.exit(2)
    except KeyboardInterrupt:
        sys.exit(130)
    end_start_up()
    run.run()


main()
