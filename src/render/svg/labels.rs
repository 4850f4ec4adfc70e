//! Finds each label a place where it covers no other label and no lane, and few arrows.

use super::geometry::Segment;
use super::layout::{Band, LEFT, Layout, TOP};
use super::shapes::{BAR_HEIGHT, LABEL_HEIGHT, LABEL_SIZE, text_width};
use crate::render::arrows::Arrow;
use crate::render::label::abridge;

/// Up to this many messages are labelled with their contents, if those are short.
const FEW_ARROWS: usize = 16;
/// Beyond this many, no message is labelled.
const MAX_LABELLED_ARROWS: usize = 1000;
const MAX_LABEL_CHARS: usize = 16;
const MAX_NOTE_CHARS: usize = 32;
/// How much of an arrow stays free of its label, at each end.
const BARE_END: f64 = 11.0;
/// A label keeps this far from other arrows if it can, which leaves room for their labels.
const ELBOW_ROOM: f64 = 20.0;
const PLACES_PER_ARROW: usize = 41;

pub(super) struct Label {
    pub(super) text: String,
    /// The line through the middle of the text.
    pub(super) place: Segment,
    pub(super) role: Role,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Message,
    Note,
    Violation,
    Cut,
    /// Of a partition.
    Side(usize),
}

pub(super) struct Labels {
    pub(super) placed: Vec<Label>,
    /// How many found no room.
    pub(super) left_out: usize,
    /// How many times a label covers an arrow that is not its own.
    pub(super) crossings: usize,
    /// The lanes or, where they lie too close for a label between them, only their steps.
    obstacles: Vec<Segment>,
    shafts: Vec<Segment>,
}

impl Labels {
    pub(super) fn place(layout: &Layout, may_cover_lanes: bool) -> Self {
        let lane = |&id| Segment::new((LEFT, layout.y(id)), (layout.right, layout.y(id)));
        let steps = layout.excerpt.moments().filter_map(|(now, moment)| {
            Some(Segment::level(layout.x(now), layout.y(moment.process()?), 8.0))
        });
        let mut labels = Self {
            placed: Vec::new(),
            left_out: 0,
            crossings: 0,
            obstacles: if may_cover_lanes {
                steps.collect()
            } else {
                layout.lanes.iter().map(lane).collect()
            },
            shafts: layout.excerpt.arrows().map(|arrow| layout.shaft(arrow)).collect(),
        };
        labels.place_notes(layout);
        labels.place_sides(layout);
        labels.place_cuts(layout);
        if labels.shafts.len() <= MAX_LABELLED_ARROWS {
            labels.place_messages(&layout.excerpt.arrows().collect::<Vec<_>>());
        } else {
            labels.left_out += labels.shafts.len();
        }
        labels
    }

    fn place_notes(&mut self, layout: &Layout) {
        let timeline = layout.excerpt.timeline;
        let verdict = timeline.trace.verdict().to_string().to_uppercase();
        // Each has its x and, unless it concerns all, its lane.
        let violation = layout
            .excerpt
            .violations()
            .next()
            .map(|at| (layout.x(at), None, verdict, Role::Violation));
        let round =
            layout.loop_left().map(|x| (x, None, "the loop begins".to_owned(), Role::Violation));
        let notes = layout.excerpt.moments().filter_map(|(index, moment)| {
            Some((layout.x(index), moment.process(), moment.note()?, Role::Note))
        });
        let lulls = layout
            .lulls()
            .into_iter()
            .map(|(x, time)| (x, None, format!("{time:.1?} pass"), Role::Message));
        let folds =
            layout.folds().map(|(x, steps)| (x, None, format!("{steps} steps"), Role::Message));
        for (x, process, text, role) in
            round.into_iter().chain(violation).chain(notes).chain(folds).chain(lulls)
        {
            let text = abridge(&text, MAX_NOTE_CHARS);
            let width = text_width(&text, LABEL_SIZE);
            let offset = (BAR_HEIGHT + LABEL_HEIGHT) / 2.0 + 3.0;
            let rows = match process.map(|id| layout.y(id)) {
                Some(y) => [y - offset, y + offset],
                None => [TOP - LABEL_HEIGHT / 2.0, TOP + LABEL_HEIGHT],
            };
            let places = [0.0, 0.6, -0.6].into_iter().flat_map(|shift| {
                let x = (x + shift * width).clamp(LEFT + width / 2.0, layout.right - width / 2.0);
                rows.map(|y| Segment::level(x, y, width))
            });
            self.choose(text, role, places.collect(), None);
        }
    }

    fn place_sides(&mut self, layout: &Layout) {
        for Band { side, extent: (left, right), rows: (top, _) } in
            layout.excerpt.timeline.splits().iter().flat_map(|split| layout.bands(split))
        {
            let text = format!("side {}", side + 1);
            let width = text_width(&text, LABEL_SIZE);
            let places = (0..8).map(|place| left + (f64::from(place) + 0.55) * width);
            let places = places.take_while(|&x| x < right.max(left + width));
            let places = places.map(|x| Segment::level(x, top + LABEL_HEIGHT, width)).collect();
            self.choose(text, Role::Side(side), places, None);
        }
    }

    fn place_cuts(&mut self, layout: &Layout) {
        for (cut, (left, right)) in layout.cuts() {
            let text = format!("link {cut} is cut");
            let width = text_width(&text, LABEL_SIZE);
            let y = layout.y(cut.from.min(cut.to)) - BAR_HEIGHT / 2.0 - LABEL_HEIGHT;
            let places = (0..16).map(|place| left + (f64::from(place) / 2.0 + 0.55) * width);
            let places = places.take_while(|&x| x < right.max(left + width));
            self.choose(
                text,
                Role::Cut,
                places.map(|x| Segment::level(x, y, width)).collect(),
                None,
            );
        }
    }

    fn place_messages(&mut self, arrows: &[&Arrow]) {
        let is_short = |arrow: &&Arrow| arrow.message().chars().count() <= MAX_LABEL_CHARS;
        let has_contents = arrows.len() <= FEW_ARROWS && arrows.iter().all(is_short);
        // A short arrow has the least choice, so it chooses first.
        let mut order: Vec<usize> = (0..arrows.len()).collect();
        order.sort_by(|&a, &b| self.shafts[a].length().total_cmp(&self.shafts[b].length()));
        for index in order {
            let arrow = arrows[index];
            let with_places = |text: String| {
                let text = abridge(&text, MAX_LABEL_CHARS) + &arrow.suffix();
                (along(self.shafts[index], text_width(&text, LABEL_SIZE)), text)
            };
            let fullest = if has_contents { Some(arrow.message()) } else { arrow.numbered_kind() };
            let has_room = |(places, _): &(Vec<Segment>, String)| {
                has_contents || places.iter().any(|&place| self.is_free(place))
            };
            let (places, text) = fullest
                .map(with_places)
                .filter(has_room)
                .unwrap_or_else(|| with_places(arrow.kind()));
            self.choose(text, Role::Message, places, Some(index));
        }
    }

    /// Takes the first of the free places that cover the fewest arrows, and crowd the fewest.
    fn choose(&mut self, text: String, role: Role, places: Vec<Segment>, own: Option<usize>) {
        let others = self.shafts.iter().enumerate().filter(|&(index, _)| Some(index) != own);
        let nearby: Vec<Segment> = others
            .map(|(_, &shaft)| shaft)
            .filter(|shaft| places.iter().any(|&place| shaft.shares_columns(place, ELBOW_ROOM)))
            .collect();
        let within =
            |place, distance| nearby.iter().filter(|shaft| shaft.is_near(place, distance)).count();
        let best = places
            .into_iter()
            .filter(|&place| self.is_free(place))
            .map(|place| (within(place, LABEL_HEIGHT / 2.0), within(place, ELBOW_ROOM), place))
            .min_by_key(|&(covered, crowded, _)| (covered, crowded));
        match best {
            Some((covered, _, place)) => {
                self.crossings += covered;
                self.placed.push(Label { text, place, role });
            }
            None => self.left_out += 1,
        }
    }

    fn is_free(&self, place: Segment) -> bool {
        !self.obstacles.iter().any(|it| it.is_near(place, (BAR_HEIGHT + LABEL_HEIGHT) / 2.0))
            && !self.placed.iter().any(|label| label.place.is_near(place, LABEL_HEIGHT + 1.0))
    }
}

/// Places on a shaft for a label of that width, from the middle outward.
fn along(shaft: Segment, width: f64) -> Vec<Segment> {
    let slack = shaft.length() - width - 2.0 * BARE_END;
    if slack < 0.0 {
        return Vec::new();
    }
    let places = (1..=PLACES_PER_ARROW).map(|attempt| {
        let side = if attempt % 2 == 0 { -1.0 } else { 1.0 };
        let share = 0.5 + side * (attempt / 2) as f64 / PLACES_PER_ARROW as f64;
        let start = BARE_END + share * slack;
        shaft.part(start, start + width)
    });
    places.collect()
}
