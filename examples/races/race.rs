//! What every race is: shared state, two threads, and a check once both have ended.

/// Whether a race runs with its flaw or with the repair.
#[derive(Clone, Copy, Debug)]
pub enum Form {
    Broken,
    Mended,
}

/// A two-thread program. Every trial and every loom execution starts from a fresh value.
pub trait Race: Send + Sync + 'static {
    const TITLE: &str;
    /// What the mended form does differently.
    const REPAIR: &str;

    fn new(form: Form) -> Self;

    fn thread_a(&self);

    fn thread_b(&self);

    /// Says what is wrong with the final state. A race whose only symptom is a hang needs
    /// no check, since both runners notice a thread that cannot end.
    fn check(&self) -> Result<(), String> {
        Ok(())
    }
}
