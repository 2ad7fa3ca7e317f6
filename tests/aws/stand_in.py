"""Stands in for ssh, rsync, docker, pip, chown and ray, by the name that it is called by. A node is a folder."""

import json
import os
import shutil
import subprocess
import sys
from itertools import pairwise
from pathlib import Path

WORK = Path(os.environ["STAND_IN_WORK"])


def home(address):
    folder = WORK / "nodes" / address
    if not folder.exists():
        folder.mkdir(parents=True)
        for name in (".bashrc", ".bash_profile"):
            shutil.copy(WORK / "profile", folder / name)
    return folder


def copy(source, target):
    target = Path(target)
    if Path(source).is_dir():
        shutil.copytree(source, target, dirs_exist_ok=True, ignore=shutil.ignore_patterns("__pycache__", "recorded"))
    else:
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source, target)


def ssh(words):
    at = next(at for at, word in enumerate(words) if word.startswith("ubuntu@"))
    address = words[at].partition("@")[2]
    environment = {"HOME": str(home(address)), "NODE": address, "PATH": os.environ["PATH"], "STAND_IN_WORK": str(WORK)}
    return subprocess.call(["bash", "-c", " ".join(words[at + 1 :])], env=environment, cwd=home(address), stdin=-3)


def rsync(words):
    """All nodes share this machine's disk, and a container's is its host's."""
    copy(*(word.rpartition(":")[2] for word in words[-2:]))


def docker(words):
    running = Path.home() / "container"
    match words:
        case ["exec", *rest]:
            return subprocess.call(rest[rest.index("ray") + 1 :])
        case ["run", *options]:
            running.write_text(" ".join(options))
            for source, target in (mount.split(":") for flag, mount in pairwise(options) if flag == "-v"):
                copy(source, target)
        case ["inspect", _, template, _]:
            answers = {"Running": str(running.exists()).lower(), "Env": json.dumps([f"HOME={Path.home()}"])}
            print(next((answer for key, answer in answers.items() if key in template), ""))
    return 0


def ray(words):
    if words[0] == "stop":  # it would end the other nodes' processes too
        return 0
    if words[0] == "start":
        words += ["--object-store-memory=100000000", "--dashboard-agent-listen-port=0"]
        words += ["--min-worker-port=0", "--max-worker-port=0"]
    return subprocess.call([sys.executable, "-m", "ray.scripts.scripts", *words])


if __name__ == "__main__":
    program = {"ssh": ssh, "rsync": rsync, "docker": docker, "ray": ray}.get(Path(sys.argv[0]).name)
    sys.exit(program(sys.argv[1:]) if program else 0)
