"""Times the contenders of one case in turn, and measures the memory bandwidth."""

import statistics
import tempfile
from dataclasses import dataclass

from cases import MI, Case
from contenders import HERE, Failure, compile_c, run

ROUNDS = 5
# A peer this many times slower than the best peer cannot be the fastest, and is timed no further.
OUT_OF_THE_RACE = 2.5
# Cases that move this many bytes are compared with the memory bandwidth.
BEYOND_CACHES = 60 * MI


@dataclass
class Result:
    case: Case
    times: dict  # by contender: median seconds per call of its best spelling
    peak_memory: dict  # by contender, for commands
    bytes_read: int
    bytes_written: int
    bandwidth_share: float | None = None

    @property
    def fastest_peer(self):
        return min(self.times.keys() - {"tycho"}, key=self.times.get, default=None)

    @property
    def ratio(self):
        return self.fastest_peer and self.times[self.fastest_peer] / self.times["tycho"]

    @property
    def beyond_caches(self):
        traffic = self.bytes_read + self.bytes_written
        return self.case.family.or_bandwidth and traffic >= BEYOND_CACHES


class Timing:
    """One contender's samples. Each is the mean over a turn, so it includes collections."""

    def __init__(self, contender, turn):
        self.contender, self.samples = contender, []
        # Growing batches warm the code up, and show how many calls fill a turn.
        calls = 1
        while (seconds := contender.seconds(calls)) < turn / 2:
            calls = max(calls + 1, int(calls * min(10, turn / max(seconds, 1e-9))))
        self.calls = max(1, round(calls * turn / seconds))

    def take_turn(self):
        self.samples.append(self.contender.seconds(self.calls) / self.calls)

    @property
    def median(self):
        return statistics.median(self.samples)


def race(ours, peers, seconds):
    """Returns the median seconds per call by name."""
    timings = [Timing(contender, seconds / ROUNDS) for contender in [ours, *peers]]
    running = timings
    for finished in range(1, ROUNDS + 1):
        for timing in running:
            timing.take_turn()
        if finished == 2 and peers:
            limit = OUT_OF_THE_RACE * min(min(t.samples) for t in timings[1:])
            running = [timings[0], *(t for t in timings[1:] if min(t.samples) <= limit)]
    # The best spelling of each contender comes last, and stays.
    return {t.contender.name: t.median for t in sorted(timings, key=lambda t: -t.median)}


def measure(arena, case, seconds):
    ours = arena.enter(case, case.subject, 0)
    peers = []
    for who in [who for who in case.code if who != case.subject]:
        for slot in range(len(case.code[who])):
            peer = arena.enter(case, who, slot)
            try:
                assert ours.answers and peer.answers, "there is no answer"
                case.check(ours.answers, peer.answers)
            except AssertionError as error:
                raise Failure(f"tycho and {who} disagree: {error}") from None
            peer.answers = None
            peers.append(peer)

    inputs = [data.path(arena.folder, name) for name, data in case.inputs.items()]
    return Result(
        case,
        times=race(ours, peers, seconds) if case.family.target else {},
        peak_memory={c.name: c.peak_memory for c in [ours, *peers] if c.peak_memory},
        bytes_read=sum(path.stat().st_size for path in inputs),
        bytes_written=sum(answer.nbytes for answer in ours.answers),
    )


class Bandwidth:
    """The rates of reading and of copying memory, in bytes moved per second."""

    def __init__(self):
        with tempfile.TemporaryDirectory() as folder:
            program = compile_c(f"{folder}/bandwidth", HERE / "bandwidth.c", "-fopenmp")
            self.read, self.copy = map(float, run("bandwidth", [program]).stdout.split())

    def share(self, result):
        """The time that copying the output and reading the rest would take, over Tycho's time."""
        copied = min(result.bytes_read, result.bytes_written)
        rest = result.bytes_read + result.bytes_written - 2 * copied
        return (2 * copied / self.copy + rest / self.read) / result.times["tycho"]
