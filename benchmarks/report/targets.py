"""What replicate is held to. Ratios are against the best peer for each workload and figure."""

from typing import NamedTuple

from .measuring import COMPARED, ONE_THREAD, OURS, PLUGIN, RELEASE, TWO_THREADS

NAMES = {"server_us": "server CPU", "bytes": "bytes", "heap_mb": "server heap", "client_us": "client CPU"}
# The most that each may be, as a share of the best peer's.
SHARES = {
    "server_us": {"crowd": 1 / 12, "forest": 1 / 80, "idle": 1, "royale": 1 / 30},
    "bytes": {"crowd": 0.3, "forest": 0.5, "royale": 0.5},
    "heap_mb": {"crowd": 1, "forest": 0.2, "royale": 0.2},
    "client_us": {"crowd": 1 / 2, "forest": 1 / 2, "royale": 1 / 2},
}
PAWNS_IN_CROWD = 100
# Two times that are this close count as the same.
NOISE = 1.05


class Verdict(NamedTuple):
    what: str
    target: str
    measured: str
    is_met: bool


def at_most(what, value, limit, unit=""):
    return Verdict(what, f"at most {limit:g}{unit}", f"{value:.3g}{unit}", value <= limit)


def against_peers(results, workload, figure, most):
    share, what = results.get(workload, figure) / results.best_peer(workload, figure), f"{workload}: {NAMES[figure]}"
    if figure.endswith("_us"):
        return Verdict(what, f"{1 / most:g}× less" if most < 1 else "no more", f"{1 / share:.1f}× less", share <= most)
    return at_most(what, share, most, "×")


def at_least(what, value, limit, unit=""):
    return Verdict(what, f"at least {limit:g}{unit}", f"{value:.3g}{unit}", value >= limit)


def against_release(results):
    def share(workload, figure):
        return results.get(workload, figure) / results.get(workload, figure, RELEASE)

    yield at_least("battle: speed against the release's", 1 / share("battle", "server_us"), 4, "×")
    for workload in COMPARED:
        # A saturated link's bytes are its budget, to within rounding.
        yield at_most(f"{workload}: bytes against the release's", round(share(workload, "bytes"), 2), 1, "×")
        if workload != "battle":
            for figure in ["server_us", "client_us"]:
                yield at_most(f"{workload}: {NAMES[figure]} against the release's", share(workload, figure), NOISE, "×")
    transport = "QUIC: the transport's CPU against the release's"
    if results.has("quic", RELEASE):
        yield at_most(transport, share("quic", "transport_ms"), 0.5, "×")
    elif results.has("quic"):
        yield Verdict(transport, "at most 0.5×", "the release did not finish", False)


def judge(results):
    get = results.get
    verdicts = [against_peers(results, load, figure, most) for figure in SHARES for load, most in SHARES[figure].items()]
    verdicts += [
        # A keep-alive goes each way once a second, and is answered.
        at_most("idle: packets to a client a second", get("idle", "packets") * 30, 2),
        at_most("crowd, bad links: server CPU against good", get("crowd-bad-links", "server_us") / get("crowd", "server_us"), 2, "×"),
        at_most("crowd, bad links: bytes", get("crowd-bad-links", "bytes"), 600),
        at_most("crowd, erratic: bytes a pawn", get("crowd-erratic", "bytes") / PAWNS_IN_CROWD, 6),
        at_most("crowd, erratic on bad links: bytes a pawn", get("crowd-erratic-bad-links", "bytes") / PAWNS_IN_CROWD, 6),
    ]
    for workload in ["forest", "royale"]:
        for figure, most in [("server_us", 2), ("heap_mb", 10)]:
            growth = get(f"{workload}-x10", figure) / get(workload, figure)
            verdicts.append(at_most(f"{workload}, ten times the actors: {NAMES[figure]}", growth, most, "×"))
    verdicts.append(at_most("input call: allocations", get("calls", "allocations"), 0))
    for side in ["server", "client"]:
        for state, most in [("idle", 1), ("moved", 100)]:
            verdicts.append(at_most(f"Bevy, each {state} actor: {side}", get("overhead", f"{side}_{state}_ns", PLUGIN), most, " ns"))
    verdicts += against_release(results)
    verdicts.append(at_least("battle: two threads against one", get(ONE_THREAD, "end_tick_us") / get(TWO_THREADS, "end_tick_us"), 1.7, "×"))
    are_same = len({run["digest"] for load in [ONE_THREAD, TWO_THREADS] for run in results.runs[OURS][load]}) == 1
    verdicts.append(Verdict("battle: two threads' packets", "the same", "the same" if are_same else "others", are_same))
    if results.has("quic"):
        verdicts.append(at_most("QUIC, 1,000 clients: the server's cores", (get("quic", "game_thread_ms") + get("quic", "transport_ms")) * 0.03, 0.5))
        rate = get("quic", "ticks_a_second")
        verdicts.append(Verdict("QUIC, 1,000 clients: ticks a second", "30", f"{rate:.1f}", round(rate, 1) >= 30))
    return verdicts
