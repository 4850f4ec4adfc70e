//! Processes append numbered lines to one real file, and fencing keeps a paused writer out.
//!
//! The file is a resource of our own, so it checks the guards' tokens itself.
//!
//! `cargo run --example shared_file`

use std::error::Error;
use std::fs;
use std::io::{self, Write};
use std::time::Duration;

use dimex::algorithms::Maekawa;
use dimex::{Cluster, Fault, FencingToken, Guard};
use tempfile::NamedTempFile;

/// Stands for a storage server. Its `&mut self` makes the check and the access one step.
struct FencedFile {
    file: NamedTempFile,
    highest: FencingToken,
}

impl FencedFile {
    fn admit(&mut self, token: FencingToken) -> io::Result<()> {
        if token < self.highest {
            let reason = format!("token {token} is older than {}", self.highest);
            return Err(io::Error::new(io::ErrorKind::PermissionDenied, reason));
        }
        self.highest = token;
        Ok(())
    }

    /// Reads are fenced too: a successor's read must shut out a stale write that follows it.
    fn next_number(&mut self, guard: &Guard<()>) -> io::Result<usize> {
        self.admit(guard.token())?;
        Ok(fs::read_to_string(self.file.path())?.lines().count() + 1)
    }

    fn append(&mut self, guard: &Guard<()>, number: usize, writer: usize) -> io::Result<()> {
        self.admit(guard.token())?;
        writeln!(self.file, "{number}: process {writer} with token {}", guard.token())
    }
}

fn write_around_a_pause() -> Result<String, Box<dyn Error>> {
    let mut file = FencedFile { file: NamedTempFile::new()?, highest: FencingToken::default() };
    let cluster = Cluster::builder().processes(3).recover(true).start::<Maekawa, _>(())?;
    let handles = cluster.handles();

    let stale = handles[2].lock()?;
    let stale_number = file.next_number(&stale)?;
    println!("Process 2 is about to write line {stale_number}, and is paused.");
    cluster.inject(Fault::pause(2, Duration::from_secs(3600)))?;

    for handle in &handles[..2] {
        let guard = handle.lock()?;
        let number = file.next_number(&guard)?;
        file.append(&guard, number, handle.process())?;
    }
    println!("The others exclude it, and write.");

    match file.append(&stale, stale_number, 2) {
        Ok(()) => println!("Its late write is accepted."),
        Err(refusal) => println!("Its late write is refused: {refusal}."),
    }
    Ok(fs::read_to_string(file.file.path())?)
}

fn main() -> Result<(), Box<dyn Error>> {
    print!("\n{}", write_around_a_pause()?);
    Ok(())
}

#[test]
fn the_paused_writer_leaves_no_line() -> Result<(), Box<dyn Error>> {
    let text = write_around_a_pause()?;
    let beginnings: Vec<_> = text.lines().map(|line| &line[..12]).collect();
    assert_eq!(beginnings, ["1: process 0", "2: process 1"]);
    Ok(())
}
