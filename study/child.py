"""Carrying out a request in a child process, which stops as soon as its parent is interrupted or gone."""

import os
import pickle
import signal
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

from study.planning.request import Request
from study.running import conduct
from study.stopping import StudyError, interrupt_on_signals
from trainables.shared.errors import InputError


def conduct_in_child(request: Request) -> Path:
    """As `conduct`. The child's output is printed here, where a notebook shows it."""
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path)), "PYTHONUTF8": "1"}
    environment.pop("FORCE_COLOR", None)  # Jupyter sets it, and the output would be that for a terminal
    with tempfile.TemporaryDirectory(prefix="study") as letters:
        Path(letters, "request").write_bytes(pickle.dumps(request))
        with subprocess.Popen(
            [sys.executable, "-u", "-P", "-m", __name__, letters],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            env=environment,
            start_new_session=True,  # or Ctrl-C would reach it twice
        ) as child:
            _relay(child)
        answer = Path(letters, "outcome")
        outcome = pickle.loads(answer.read_bytes()) if answer.exists() else None
    if not isinstance(outcome, Path):
        raise outcome or StudyError(f"the study's process ended with status {child.returncode}; stored fits are kept")
    return outcome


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


def _serve(letters: Path) -> None:
    interrupt_on_signals()
    threading.Thread(target=_stop_when_input_ends, daemon=True).start()
    outcome: Path | BaseException
    try:
        outcome = conduct(pickle.loads((letters / "request").read_bytes()))
    except InputError as error:
        outcome = InputError(str(error))  # not every kind can be pickled
    except (StudyError, OSError, KeyboardInterrupt) as error:
        outcome = error
    (letters / "outcome").write_bytes(pickle.dumps(outcome))


if __name__ == "__main__":
    _serve(Path(sys.argv[1]))
