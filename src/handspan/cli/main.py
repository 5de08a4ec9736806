"""The `handspan` command: start-up, and what each kind of failure prints."""

import errno
import gc
import io
import os
import sys
import warnings

from handspan.cli.arguments import build_parser
from handspan.model.errors import HandspanError
from handspan.model.spelling import spell_as_flags

READER_LEFT = 141  # the status of any program whose output is cut off, as by `head`


def main() -> None:
    # Our matrices are tiny, and starting threads for them is half the cost of importing NumPy.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Importing makes many objects and little garbage.
    gc.set_threshold(50_000)
    spell_as_flags()
    warnings.formatwarning = lambda message, *_, **__: f"handspan: {message}\n"
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # whose encoding may lack a name's letters
            stream.reconfigure(errors="backslashreplace")
    words = sys.argv[1:] or ["--help"]
    arguments = vars(build_parser(words[0]).parse_args(words))
    try:
        arguments.pop("command")(**arguments)
        print(end="", flush=True)
    except HandspanError as error:
        print(f"handspan: {error}", file=sys.stderr)
        sys.exit(2)
    except OSError as error:
        if not isinstance(error, BrokenPipeError) and (sys.platform, error.errno) != ("win32", errno.EINVAL):
            raise
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python would complain as it ends
        sys.exit(READER_LEFT)
    except KeyboardInterrupt:
        sys.exit("handspan: stopped.")
    finally:
        gc.freeze()  # spares the interpreter a last search of everything imported
