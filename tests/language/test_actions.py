import pytest
from language.rigs import belt, emitted, go, rule

import passline


def test_layers_see_an_event_from_l3_down_and_each_in_the_order_written():
    rules = [rule("when GO rises", "then emit ping", name="first")]
    rules += [rule("when ping", f"then emit {name}", name=name, layer=name[1]) for name in ("a1", "b2", "c3", "a2")]
    assert [name for _, name in emitted(belt("".join(rules)), (1, {"GO": 1}))] == ["ping", "c3", "b2", "a2", "a1"]


@pytest.mark.parametrize(("force", "heard"), [(9, ["ping", "veto"]), (0, ["ping", "usual"])])
def test_stop_keeps_an_event_from_later_rules(force, heard):
    tracker = belt(
        rule("when GO rises", "then emit ping", name="first", layer=1)
        + rule("when ping", "then emit usual", name="usual")
        + rule("when ping", "and FORCE > 0", "then emit veto", "and stop", name="veto", layer=3)
    )
    assert [name for _, name in emitted(tracker, (1, {"FORCE": force, "GO": 1}))] == heard


def test_layers_can_be_left_out():
    rules = rule("when GO rises", "then emit low", layer=1) + rule("when GO rises", "then emit high", name="q", layer=3)
    assert emitted(belt(rules, layers={1, 2}), (1, {"GO": 1})) == [(1, "low")]


def test_all_rules_see_the_line_as_it_was_when_the_event_came():
    tracker = belt(
        "memory count of line is number = 0\n"
        + rule("when GO rises", "then emit ping", name="first")
        + rule("when ping", "then set line.count to line.count + 1", "and emit pong", name="counting")
        + rule("when ping", 'then alarm same on line, advice "{line.count}"', name="same_event")
        + rule("when pong", 'then alarm later on line, advice "{line.count}"', name="later_event")
    )
    assert [event.detail["advice"] for event in go(tracker) if event.kind == "alarm"] == ["0", "1"]


def test_attributes_are_published_in_their_own_unit_and_memories_are_not():
    declared = 'attribute mass in t\nattribute grade is text = "S235"\nmemory seen is truth\n'
    tracker = belt(
        declared
        + rule("when GO rises", "and piece p is raw", "then set p.mass to 2500 kg", "and set p.seen to true")
        + rule("when GO falls", "and piece p with seen", "then forget p.mass", name="forgetting")
    )
    assert [str(event) for event in go(tracker)] == ["A has mass = 2.5 t"]
    assert {piece.name: dict(piece.attributes) for piece in tracker.pieces} == {
        "A": {"mass": 2.5, "grade": "S235"},
        "B": {"mass": None, "grade": "S235"},
    }
    assert [str(event) for event in tracker.step(2, {"GO": 0})] == ["A has mass = unknown"]


def test_an_alarm_is_raised_once_until_it_is_cleared():
    tracker = belt(
        rule("when FORCE changes", 'then alarm load on T1, advice "Ease off"')
        + rule("when GO rises", "then clear load on T1", name="clearing")
    )
    assert [event.kind for force in (1, 2) for event in tracker.step(force, {"FORCE": force})] == ["alarm"]
    assert tracker.alarms == [passline.Alarm("load", "T1")]
    assert [event.kind for event in go(tracker, 3)] == ["cleared"]
    assert tracker.alarms == []


def test_a_piece_is_made_stepped_renamed_and_ended():
    tracker = belt(
        "fate sold\n"
        + rule("when GO rises", "then create piece p named CODE", "and place p in rack slot 0", name="making")
        + rule("when STEPS changes", "then advance rack by 1", "and emit stepped", name="stepping")
        + rule("when stepped", "and piece p in rack, with slot is 1", 'then rename p to "{p}-x"', name="renaming")
        + rule("when stepped", "and piece p in rack, with slot is 2", "then end p as sold", name="ending")
    )
    events = go(tracker, CODE="C") + tracker.step(2, {"STEPS": 1}) + tracker.step(3, {"STEPS": 2})
    assert [str(event) for event in events if event.key] == [
        "C came onto the line",
        "C moved to rack slot 0",
        "C-x was renamed from C",
        "C-x left the line, sold",
    ]
    assert len({event.key for event in events if event.key}) == 1


def test_an_action_that_makes_no_sense_names_its_rule():
    tracker = belt(rule("when GO rises", "and piece p is raw", "then place p in belt slot 1", "and hold p"))
    with pytest.raises(passline.RuleError, match="<text>:18: in rule r, belt has tables, not slots") as raised:
        go(tracker)
    assert [str(event) for event in raised.value.events] == ["A was held"]


@pytest.mark.parametrize(
    "body",
    [["then emit ping"], ["wait 0 s", "then emit ping"], ["then emit ping", "and emit ping"]],
    ids=["plain", "through a wait", "doubling"],
)
def test_a_loop_is_broken_and_named(body, monkeypatch):
    monkeypatch.setattr("passline.engine.core.MAX_QUEUE", 1000)
    tracker = belt(
        rule("when GO rises", "then emit ping", name="first")
        + rule("when ping", "then emit pong", name="to")
        + rule("when pong", *body, name="fro")
        + rule("when GO falls", "then emit alive", name="last")
    )
    with pytest.raises(passline.RuleError, match=r"<text>:\d+: .*(to|fro).* without end"):
        emitted(tracker, (1, {"GO": 1}), (2, {}))
    assert emitted(tracker, (3, {"GO": 0})) == [(3, "alive")]
