"""Run a command on chosen cores, and measure it. It needs GNU `time` and `taskset`."""

import os
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple, NoReturn

HERE = Path(__file__).resolve().parent
NOWHERE = Path(os.devnull)
CORES = sorted(os.sched_getaffinity(0))
Command = Sequence[str | Path]


class Run(NamedTuple):
    wall: float
    cpu: float
    peak_bytes: int


def fail(message: str) -> NoReturn:
    print(f"FAILED: {message}", file=sys.stderr)
    sys.exit(2)


def run(command: Command, stdout: Path = NOWHERE, *, cores: int = len(CORES), pipe: Path | None = None) -> Run:
    """Run in this folder. The file `pipe` is fed to standard input by a `cat` that shares the cores."""
    if pipe:
        command = ["sh", "-c", 'cat "$0" | "$@"', pipe, *command]
    with stdout.open("wb") as file, tempfile.NamedTemporaryFile() as peak:
        # A child's peak memory starts from its parent's, so a small parent stands between.
        wrappers = ["taskset", "--cpu-list", ",".join(map(str, CORES[-cores:])), "time", "-f%M", "-o", peak.name]
        start = time.perf_counter()
        process = subprocess.Popen([*wrappers, *command], stdin=subprocess.DEVNULL, stdout=file, cwd=HERE)
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            fail(f"exit status {process.returncode} from {shlex.join(map(str, command))}")
        return Run(wall, usage.ru_utime + usage.ru_stime, 1024 * int(peak.read()))


def run_quietly(command: Command) -> None:
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        fail(f"{shlex.join(map(str, command))}\n{done.stderr}")


def build(rulec: Path, sql: str, binary: Path, *flags: str) -> Path:
    source = binary.with_suffix(".sql")
    source.write_text(sql)
    run_quietly([rulec, "build", source, "-o", binary, *flags])
    return binary


def best_in_turn(runs: int, *contenders: Callable[[], Run]) -> list[Run]:
    """Each one's fastest run. They take turns, so that a slow spell of the machine falls on all."""
    rounds = [[contender() for contender in contenders] for _ in range(runs)]
    return [min(own) for own in zip(*rounds, strict=True)]


def absolute(text: str) -> Path:
    return Path(text).resolve()


def row(*cells: object) -> str:
    return "| " + " | ".join(map(str, cells)) + " |"
