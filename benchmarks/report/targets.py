"""What replicate is held to. Ratios are against the best peer for each workload and figure."""

from typing import NamedTuple

from .measuring import PLUGIN

NAMES = {"server_us": "server CPU", "bytes": "bytes", "heap_mb": "server heap", "client_us": "client CPU"}
# The most that each may be, as a share of the best peer's.
SHARES = {
    "server_us": {"crowd": 1 / 10, "forest": 1 / 50, "idle": 1, "royale": 1 / 20},
    "bytes": {"crowd": 0.3, "forest": 0.5, "royale": 0.5},
    "heap_mb": {"crowd": 1, "forest": 0.2, "royale": 0.2},
    "client_us": {"crowd": 1 / 2, "forest": 1 / 2, "royale": 1 / 2},
}
PAWNS_IN_CROWD = 100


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
    if results.has("quic"):
        rate = get("quic", "ticks_a_second")
        verdicts.append(Verdict("QUIC, 500 clients: ticks a second", "30", f"{rate:.1f}", round(rate, 1) >= 30))
    return verdicts
