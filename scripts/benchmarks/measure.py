"""Times the contenders of one case in turn."""

import statistics
from dataclasses import dataclass

from cases import MI, Case
from contenders import Failure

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
    traffic: int  # bytes of input and of result
    traffic_time: float | None  # seconds to move that many, where memory can be the bound

    @property
    def fastest_peer(self):
        return min(self.times.keys() - {"tycho"}, key=self.times.get, default=None)

    @property
    def ratio(self):
        return self.fastest_peer and self.times[self.fastest_peer] / self.times["tycho"]

    @property
    def bandwidth_share(self):
        return self.traffic_time and self.traffic_time / self.times["tycho"]


class Timing:
    """One contender's samples. Each is the mean over a turn, so it includes collections."""

    def __init__(self, contender, turn):
        self.contender, self.turn, self.calls, self.samples = contender, turn, 1, []
        self.fill_turn()  # to warm up

    def fill_turn(self):
        """Returns the seconds per call of a batch long enough for waking up not to count."""
        while (seconds := self.contender.seconds(self.calls)) < self.turn / 2:
            self.calls = round(self.calls * min(10, self.turn / max(seconds, 1e-9)))
        return seconds / self.calls

    def take_turn(self):
        self.samples.append(self.fill_turn())

    @property
    def median(self):
        return statistics.median(self.samples)


def race(entrants, peers, seconds):
    """Returns the median seconds per call by name. Only peers can drop out."""
    stayers = [Timing(contender, seconds / ROUNDS) for contender in entrants]
    rivals = [Timing(contender, seconds / ROUNDS) for contender in peers]
    timings = stayers + rivals
    for finished in range(1, ROUNDS + 1):
        for timing in stayers + rivals:
            timing.take_turn()
        if finished == 2 and rivals:
            limit = OUT_OF_THE_RACE * min(min(t.samples) for t in rivals)
            rivals = [t for t in rivals if min(t.samples) <= limit]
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

    read = sum(data.path(arena.folder, name).stat().st_size for name, data in case.inputs.items())
    written = sum(answer.nbytes for answer in ours.answers)
    entrants = [ours]
    if case.family.or_bandwidth and read + written >= BEYOND_CACHES:
        entrants.append(arena.bandwidth(read, written))
    times = race(entrants, peers, seconds) if case.family.target else {}
    traffic_time = times.pop("bandwidth", None)
    peak_memory = {c.name: c.peak_memory for c in [ours, *peers] if c.peak_memory}
    return Result(case, times, peak_memory, read + written, traffic_time)
