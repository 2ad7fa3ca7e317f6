"""Carrying out a request in a child process, which stops as soon as its parent is interrupted or gone."""

import os
import pickle
import signal
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from pathlib import Path

from study.planning.request import Request
from study.running import run_request
from study.stopping import StudyError, interrupt_on_signals
from trainables.shared.errors import InputError


def run_in_child(request: Request) -> Path:
    """As `run_request`. The child's output is printed here, where a notebook shows it.

    The request may hold the user's data, so it goes through a pipe. The outcome comes back in a file without a name.
    However the two processes end, neither leaves anything on the disk.
    """
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path)), "PYTHONUTF8": "1"}
    environment.pop("FORCE_COLOR", None)  # Jupyter sets it, and the output would be that for a terminal
    pickled_request = pickle.dumps(request)
    with tempfile.TemporaryFile() as outcome_file:
        with subprocess.Popen(
            [sys.executable, "-u", "-P", "-m", __name__, str(outcome_file.fileno())],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            pass_fds=[outcome_file.fileno()],
            encoding="utf-8",
            errors="replace",
            env=environment,
            start_new_session=True,  # or Ctrl-C would reach it twice
        ) as child:
            _send(pickled_request, child)
            _relay(child)
        outcome_file.seek(0)
        pickled_outcome = outcome_file.read()
    if not pickled_outcome:
        raise StudyError(f"the study's process ended with status {child.returncode}; stored fits are kept")
    outcome: Path | BaseException = pickle.loads(pickled_outcome)
    if isinstance(outcome, BaseException):
        raise outcome
    return outcome


def _send(content: bytes, child: "subprocess.Popen[str]") -> None:
    """Writes to the child's input, and leaves that open: its end is what stops the child."""
    assert child.stdin
    # A child that has already ended says why in its output.
    with suppress(BrokenPipeError), os.fdopen(child.stdin.fileno(), "wb", closefd=False) as pipe:
        pipe.write(content)


def _relay(child: "subprocess.Popen[str]") -> None:
    """Prints the child's output. After an interrupt, it waits until the child has shut Ray down."""
    assert child.stdin
    assert child.stdout
    try:
        for line in child.stdout:
            print(line, end="", flush=True)
    except KeyboardInterrupt:
        child.communicate()  # which closes its input
        print("Interrupted. The same call continues the study.")
        raise


def _stop_when_input_ends() -> None:
    os.read(0, 1)
    os.kill(os.getpid(), signal.SIGINT)


def _serve(outcome_descriptor: int) -> None:
    request = pickle.load(sys.stdin.buffer)
    interrupt_on_signals()
    threading.Thread(target=_stop_when_input_ends, daemon=True).start()
    outcome: Path | BaseException
    try:
        outcome = run_request(request)
    except InputError as error:
        outcome = InputError(str(error))  # not every kind can be pickled
    except (StudyError, OSError, KeyboardInterrupt) as error:
        outcome = error
    with os.fdopen(outcome_descriptor, "wb") as outcome_file:
        pickle.dump(outcome, outcome_file)


if __name__ == "__main__":
    _serve(int(sys.argv[1]))
