"""The `handspan` command: start-up, and what each kind of failure prints."""

import gc
import os
import sys
import warnings

from handspan.cli.arguments import build_parser
from handspan.model.errors import HandspanError


def main() -> None:
    # Our matrices are tiny, and starting threads for them is half the cost of importing NumPy.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Importing makes many objects and little garbage.
    gc.set_threshold(50_000)
    warnings.formatwarning = lambda message, *_, **__: f"handspan: {message}\n"
    arguments = vars(build_parser().parse_args(sys.argv[1:] or ["--help"]))
    try:
        arguments.pop("command")(**arguments)
    except HandspanError as error:
        print(f"handspan: {error}", file=sys.stderr)
        sys.exit(2)
    except KeyboardInterrupt:
        sys.exit("handspan: stopped.")
    finally:
        gc.freeze()  # spares the interpreter a last search of everything imported
