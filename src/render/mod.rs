//! Space-time diagrams of a [`Trace`](crate::Trace), and exports for other viewers.
//!
//! ```
//! use dimex::render::{Diagram, Format};
//! use dimex::{AnyAlgorithm, Bounds};
//!
//! let flawed = AnyAlgorithm::named("ricart-agrawala-no-tiebreak")?;
//! let trace = flawed.check(&Bounds::new().processes(2))?.counterexample.unwrap();
//! println!("{}", Diagram::new(&trace));
//! let page = Diagram::new(&trace).states(flawed).render(Format::Html)?;
//! assert!(page.starts_with("<!DOCTYPE html>"));
//! # Ok::<(), dimex::Error>(())
//! ```

// What a trace means, whatever the format.
mod arrows;
mod bars;
mod clocks;
mod excerpt;
mod finding;
pub(crate) mod label;
mod losses;
mod moments;
mod occasions;
mod outline;
mod reasons;
mod replayed;
mod sides;
mod ties;
mod timeline;
mod violations;
mod waits;

mod history;
mod html;
mod perfetto;
mod shiviz;
mod svg;
mod text;

mod diagram;

pub use diagram::{Diagram, Format};
#[cfg(feature = "cli")]
pub(crate) use finding::Evidence;
#[cfg(feature = "cli")]
pub(crate) use label::printable;
pub use timeline::Axis;
