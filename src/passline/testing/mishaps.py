"""The steps of a test of which no signal tells. Each method is the step of that kind in grammar.lark."""

from passline.dsl.diagnostics import Problem
from passline.dsl.model import Area, Camera
from passline.dsl.options import quantity
from passline.dsl.syntax import Node
from passline.dsl.vocabulary import NUMBER
from passline.testing.casting import Box
from passline.testing.filming import USUAL_CONFIDENCE
from passline.testing.floor import Metal
from passline.testing.rig import Rig
from passline.testing.terms import Terms


class Mishaps:
    def __init__(self, rig: Rig, terms: Terms) -> None:
        self.rig, self.floor, self.terms = rig, rig.floor, terms

    def lay(self, name: Node, area: Node, spot: Node) -> None:
        self.floor.add(self._metal(name, area, spot))

    def glare(self, name: Node, area: Node, spot: Node) -> None:
        glare = self._metal(name, area, spot)
        self.rig.film.glares[glare.name] = glare

    def _metal(self, name: Node, written: Node, spot: Node) -> Metal:
        area = self.terms.equipment(written, Area)
        if (spot.kind == "slot") != bool(area.slots):
            raise Problem(spot.span, f"{area.name} has {'slots, not positions' if area.slots else 'tables, not slots'}")
        if area.slots:
            if (slot := self.terms.whole(spot[0])) >= area.slots:
                raise Problem(spot.span, f"{area.name} has no such slot", f"its slots are 0 to {area.slots - 1}")
            return Metal(self.terms.text(name), area=area.name, slot=slot)
        tail_m, head_m = sorted(map(self.terms.metres, spot))
        return Metal(self.terms.text(name), head_m - tail_m, area=area.name, head_m=head_m)

    def _piece(self, name: Node) -> Metal:
        there = self.rig.film.glares | self.floor.metal
        if (text := self.terms.text(name)) not in there:
            hint = f"it has {', '.join(there)}" if there else "it is empty"
            raise Problem(name.span, f"{text} is not in the plant at this point", hint)
        return there[text]

    def lift(self, name: Node) -> None:
        piece = self._piece(name)
        del (self.floor.metal if piece.name in self.floor.metal else self.rig.film.glares)[piece.name]

    def jam(self, name: Node) -> None:
        self._piece(name).jammed = True

    def free(self, name: Node) -> None:
        self._piece(name).jammed = False

    def hide(self, name: Node) -> None:
        self._piece(name).hidden = True

    def show(self, name: Node) -> None:
        piece = self._piece(name)
        piece.hidden, piece.box_off_m, piece.covered = False, 0.0, 0.0

    def cover(self, name: Node, share: Node) -> None:
        self._piece(name).covered = min(max(self.terms.known(share, NUMBER), 0.0), 1.0)

    def shift(self, name: Node, distance: Node) -> None:
        self._piece(name).head_m += self.terms.metres(distance)

    def shift_box(self, name: Node, distance: Node) -> None:
        self._piece(name).box_off_m += self.terms.metres(distance)

    def join_boxes(self) -> None:
        self.rig.film.joins_boxes = True

    def box(self, first: Node, last: Node, name: Node, confidence: Node, duration: Node) -> None:
        camera, rig = self.terms.equipment(name, Camera), self.rig
        start, end = _pixels(first), _pixels(last or first)
        sure = self.terms.known(confidence, NUMBER) if confidence else USUAL_CONFIDENCE
        began, scans = rig.scan, rig.scans_in(self.terms.seconds(duration))

        def drawn(scan: int) -> Box:
            left, top, width, height = (a + (b - a) * (scan - began) / scans for a, b in zip(start, end, strict=True))
            return left, top, width, height, sure

        rig.film.drawn[camera.name] = drawn
        rig.wait(self.terms.seconds(duration))
        del rig.film.drawn[camera.name]


def _pixels(box: Node) -> list[float]:
    if len(box.parts) != 4:
        raise Problem(box.span, "a box is its left, top, width and height, in pixels")
    return [quantity(part, ()) for part in box]
