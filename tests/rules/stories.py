"""Stretches of ordinary work that many scenarios begin with."""


def send_through(mill, name, seconds=50):
    """Until it has run off the end."""
    mill.feed(name)
    mill.roll(seconds)
    mill.rest(1)


def queue_up(mill, name, length=2.0, stand_for=3):
    """To the end stop, or to the back of the queue. The last table goes on turning."""
    mill.feed(name, length)
    mill.roll(19 - length, "T1", "T2")
    mill.roll(stand_for, "T2")


def charge(mill, name, length=2.0):
    queue_up(mill, name, length)
    mill.transfer("charge")


def heat(mill, name, length=2.0):
    """As far as the furnace's last slot."""
    charge(mill, name, length)
    mill.step("furnace")
    mill.step("furnace")


def heat_and_send_on(mill, name):
    """All the way, with a step 2 s after each transfer."""
    heat(mill, name)
    mill.transfer("discharge")
    mill.step("furnace")
    mill.roll(30, "L1")
    mill.rest(1)


def give_clean_pulses(mill):
    """On a plant with TIPPER. Afterwards a whole pulse weighs a little more than a detector."""
    for _ in range(8):
        mill.pulse("tip")
