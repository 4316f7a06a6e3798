"""The rules of rule_core.line, for experta."""

from experta import AS, MATCH, TEST, Fact, KnowledgeEngine, Rule


class Rise(Fact):
    pass


class Covering(Fact):
    pass


class Piece(Fact):
    pass


class Detector(Fact):
    pass


class Mill(KnowledgeEngine):
    """Each rule retracts the event that it has dealt with, or the modified piece would match it again."""

    def __init__(self, stations):
        super().__init__()
        self.stations = {station.detector: station for station in stations}
        self.conclusions = []
        self.reset()
        for station in stations:
            self.declare(Detector(name=station.detector, area=station.area, position=station.position_m))
            self.declare(Piece(name=station.piece, area=station.area, mark=station.mark_m, passes=0))

    def count_pass(self, covering, piece):
        self.retract(covering)
        piece = self.modify(piece, passes=piece["passes"] + 1)
        self.conclusions.append((piece["name"], piece["passes"]))

    def take(self, rises):
        for detector in rises:
            self.declare(Rise(detector=detector))
            self.run()
        return self.conclusions


class SameRules(Mill):
    """Pattern for pattern what Passline matches."""

    @Rule(AS.rise << Rise(detector=MATCH.detector), Detector(name=MATCH.detector))
    def detector_covered(self, rise, detector):
        self.retract(rise)
        self.declare(Covering(detector=detector))

    @Rule(
        AS.covering << Covering(detector=MATCH.detector),
        Detector(name=MATCH.detector, area=MATCH.area, position=MATCH.position),
        AS.piece << Piece(area=MATCH.area, mark=MATCH.mark),
        TEST(lambda mark, position: abs(mark - position) <= 1.0),
    )
    def piece_passes_detector(self, covering, piece):
        self.count_pass(covering, piece)


class Tuned(Mill):
    """Detectors never change, so they are looked up in a dictionary, which spares experta two joins."""

    @Rule(AS.rise << Rise(detector=MATCH.detector))
    def detector_covered(self, rise, detector):
        station = self.stations[detector]
        self.retract(rise)
        self.declare(Covering(area=station.area, position=station.position_m))

    @Rule(
        AS.covering << Covering(area=MATCH.area, position=MATCH.position),
        AS.piece << Piece(area=MATCH.area, mark=MATCH.mark),
        TEST(lambda mark, position: abs(mark - position) <= 1.0),
    )
    def piece_passes_detector(self, covering, piece):
        self.count_pass(covering, piece)
