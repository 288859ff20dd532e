"""A launch of weft-bench that sleeps until it is told to run a case. The libraries can then take turns case by case,
and so meet the machine in the same state."""

import os
import select
import signal
import struct
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

from contests import Contest
from libraries import Library
from verdicts import LIKE, Sample

LOOPBACK = {"UCX_NET_DEVICES": "lo", "OMPI_MCA_btl_tcp_if_include": "lo", "FI_TCP_IFACE": "lo"}
STARTING_SECONDS = 120
CASE_SECONDS = 20
ENDING_SECONDS = 10


class JobError(Exception):
    """It has ended or hangs. The text is the end of what it printed."""


class Job:
    def __init__(self, library: Library, contest: Contest, cases: list[str]) -> None:
        self.cases = cases
        self.folder = tempfile.TemporaryDirectory(
            prefix=".weft-bench-", dir=Path.cwd()
        )  # for the files of its cases too
        self.unread = b""
        cues = Path(self.folder.name, "cues")
        os.mkfifo(cues)
        self.cues = os.open(cues, os.O_RDWR)
        options = ["--raw", "--samples", str(contest.samples), "--brief", str(contest.sample_milliseconds)]
        self.process = subprocess.Popen(
            [*library.command, *options, "--cues", str(cues), *cases],
            env=os.environ | LOOPBACK | library.environment,
            cwd=self.folder.name,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
        self.ranks = 0

    def read_until_ready(self, seconds: int) -> list[str]:
        assert self.process.stdout
        lines: list[str] = []
        while not lines or not lines[-1].startswith("ready\t"):
            if b"\n" in self.unread:
                line, _, self.unread = self.unread.partition(b"\n")
                lines.append(line.decode(errors="replace"))
                continue
            has_output = select.select([self.process.stdout], [], [], seconds)[0]
            if not (more := os.read(self.process.stdout.fileno(), 1 << 16) if has_output else b""):
                raise JobError("\n".join([*lines[-20:], "It has ended." if has_output else "It hangs."]))
            self.unread += more
        self.ranks = int(lines[-1].split("\t")[1])
        return lines

    def await_start(self) -> None:
        if not self.ranks:
            self.read_until_ready(STARTING_SECONDS)

    def run(self, case: str) -> list[Sample]:
        self.await_start()
        os.write(self.cues, struct.pack("i", self.cases.index(case)) * self.ranks)
        samples = []
        for line in self.read_until_ready(CASE_SECONDS):
            if line.startswith("sample\t"):
                nanoseconds, before, after = map(float, line.split("\t")[3:])
                stayed = max(before, after) <= LIKE * min(before, after)
                samples.append(Sample(nanoseconds, (before + after) / 2 if stayed else 0))
        return samples

    def end(self, is_sound: bool = True) -> None:
        os.close(self.cues)
        for ending in ([0] if is_sound else []) + [signal.SIGTERM, signal.SIGKILL]:
            with suppress(ProcessLookupError, subprocess.TimeoutExpired):
                os.killpg(self.process.pid, ending)
                self.process.communicate(timeout=ENDING_SECONDS)
                break
        self.folder.cleanup()
