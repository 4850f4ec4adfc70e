//! Points and line segments, in pixels, with y downward.

#[derive(Clone, Copy)]
pub(super) struct Point {
    pub(super) x: f64,
    pub(super) y: f64,
}

#[derive(Clone, Copy)]
pub(super) struct Segment {
    pub(super) start: Point,
    pub(super) end: Point,
}

impl Segment {
    pub(super) fn new((x, y): (f64, f64), end: (f64, f64)) -> Self {
        Self { start: Point { x, y }, end: Point { x: end.0, y: end.1 } }
    }

    pub(super) fn level(x: f64, y: f64, width: f64) -> Self {
        Self::new((x - width / 2.0, y), (x + width / 2.0, y))
    }

    pub(super) fn length(self) -> f64 {
        self.dx().hypot(self.dy())
    }

    pub(super) fn degrees(self) -> f64 {
        self.dy().atan2(self.dx()).to_degrees()
    }

    pub(super) fn middle(self) -> Point {
        self.at(self.length() / 2.0)
    }

    /// The part between two distances from the start.
    pub(super) fn part(self, from: f64, to: f64) -> Self {
        Self { start: self.at(from), end: self.at(to) }
    }

    /// Whether some point of it is within `distance` of some point of `other`.
    pub(super) fn is_near(self, other: Self, distance: f64) -> bool {
        let ends = [(self, other.start), (self, other.end), (other, self.start), (other, self.end)];
        self.shares_columns(other, distance)
            && (self.separates(other) && other.separates(self)
                || ends.iter().any(|(segment, end)| segment.distance_to(*end) < distance))
    }

    /// A quick test that rules out most pairs. Segments run from left to right, as time does.
    pub(super) fn shares_columns(self, other: Self, margin: f64) -> bool {
        self.start.x - margin <= other.end.x && other.start.x - margin <= self.end.x
    }

    fn at(self, distance: f64) -> Point {
        let share = distance / self.length().max(f64::EPSILON);
        Point { x: self.start.x + share * self.dx(), y: self.start.y + share * self.dy() }
    }

    fn distance_to(self, Point { x, y }: Point) -> f64 {
        let length = self.length().max(f64::EPSILON);
        let along = ((x - self.start.x) * self.dx() + (y - self.start.y) * self.dy()) / length;
        let nearest = self.at(along.clamp(0.0, length));
        (x - nearest.x).hypot(y - nearest.y)
    }

    /// Whether the ends of `other` lie on opposite sides of the line through this segment.
    fn separates(self, other: Self) -> bool {
        let side = |Point { x, y }| self.dx() * (y - self.start.y) - self.dy() * (x - self.start.x);
        side(other.start) * side(other.end) < 0.0
    }

    fn dx(self) -> f64 {
        self.end.x - self.start.x
    }

    fn dy(self) -> f64 {
        self.end.y - self.start.y
    }
}
