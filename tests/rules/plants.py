"""Tiny plants. A piece of 2 m lands from 1 m to 3 m, over the first detector, and tables run at 1 m/s."""

from rules.rig import LANE_PX, PIXELS_PER_M


def camera(area, start, end):
    """It looks straight down."""
    points = "".join(
        f"    point ({x} m, {y} m) is pixel ({x * PIXELS_PER_M}, {LANE_PX - y * PIXELS_PER_M})\n"
        for x, y in ((0, -1), (40, -1), (40, 1), (0, 1))
    )
    return f"camera C1:\n    sees {area} from {start} m to {end} m\n    delay 0 s\n{points}"


_FED = """\
use tracking
link plc, heartbeat HEARTBEAT every 1 s
transfer feed into entry, tail at 1 m, when FEED pulses for 1 s, named NAME, length LENGTH, parts PARTS, becomes raw
"""

_OPEN_TABLE = """\
area entry from 0 m to 50 m:
    table T1, driven by T1_SPEED
    detector D1 at 2 m
    detector D2 at 10 m
    detector D3 at 20 m
    detector D4 at 24 m
    detector D5 at 28 m
    detector D6 at 32 m
    detector D7 at 36 m
"""

_WAY_OUT = "transfer way_out from entry, ends as shipped\n"

CONVEYOR = _FED + "states raw\n" + _OPEN_TABLE + _WAY_OUT
FILMED_CONVEYOR = CONVEYOR + camera("entry", 4, 28)

# Added to a plant, this has a detector blamed for a single miss.
STRICT = "setting unlikely = 50 %\n"

# Added to a plant, this gives pulses that move nothing.
TIPPER = """\
area bin with 1 slots, stepped by counter BIN_STEPS
transfer tip from bin, when TIP pulses for 1 s, ends as scrapped
"""

# Both racks land a piece over D1.
TWO_RACKS = CONVEYOR + "transfer feed_b into entry, tail at 0.5 m, when DROP pulses for 1 s, named ID, length SIZE\n"

SAW = (
    _FED
    + """\
states raw -> cut
area entry from 0 m to 40 m:
    table T1 to 15 m, driven by T1_SPEED
    table T2, driven by T2_SPEED
    detector D1 at 2 m
    saw saw at 15 m, kerf 10 mm, cutting while SAW_DOWN, loaded while SAW_CURRENT above 90 A, taking at least 1 s,
        becomes cut
    detector D2 at 16 m
    detector D3 at 30 m
"""
)

STAND = (
    _FED
    + """\
states raw -> rolling -> rolled
area entry from 0 m to 50 m:
    table T1, driven by T1_SPEED
    detector D1 at 2 m
    detector D2 at 10 m
    stand S1 at 15 m, elongation 2, driven by S1_SPEED, loaded while FORCE above 200 kN, during rolling, after rolled
    detector D3 at 25 m
    detector D4 at 35 m
"""
)

_QUEUE = """\
area entry from 0 m to 20 m, with end stop:
    table T1 to 10 m, driven by T1_SPEED
    table T2, driven by T2_SPEED, holding 3
    detector D1 at 2 m
    detector D2 at 8 m
    detector D3 at 12 m
    detector D4 at 19.5 m
"""

_CHARGE = """\
transfer charge from entry to furnace slot 0, when CHARGE pulses for 1 s, becomes heating
area furnace with 3 slots, stepped by counter STEPS
"""

_LANE = """\
transfer discharge from furnace slot 2 to lane, tail at 1 m, when DISCHARGE pulses for 1 s, becomes heated
area lane from 0 m to 30 m:
    table L1, driven by L1_SPEED
    detector E1 at 2 m
    detector E2 at 10 m
    detector E3 at 14 m
    detector E4 at 18 m
    detector E5 at 22 m
"""

FURNACE = _FED + "states raw -> heating -> heated\n" + _QUEUE + _CHARGE + _LANE
FILMED_FURNACE = FURNACE + camera("entry", 4, 21)
PULSED_FURNACE = FURNACE.replace("stepped by counter STEPS", "stepped when STEP pulses for 1 s")

# Nothing shows a piece landing in either lane.
TWO_LANES = (
    FURNACE.replace("    detector E1 at 2 m\n", "")
    + """\
transfer divert from furnace slot 2 to siding, tail at 1 m, when DIVERT pulses for 1 s, becomes heated
area siding from 0 m to 30 m:
    table L2, driven by L2_SPEED
    detector F2 at 10 m
    detector F3 at 20 m
"""
)

BUNDLER = _FED + "states raw\n" + _QUEUE + "transfer bundle from entry, when BUNDLE pulses for 1 s, ends as bundled\n"

# A queue, a furnace and a stand: lengths are measured before the stand, and then no more.
HOT_MILL = FURNACE.replace("-> heated", "-> heated -> rolled").replace("lane from 0 m to 30", "lane from 0 m to 45") + (
    "    stand S1 at 24 m, elongation 1.5, driven by S1_SPEED, after rolled\n"
)
