//! Each process is a ractor actor, on tokio's multi-threaded runtime.

use std::marker::PhantomData;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use anyhow::Result;
use dimex::{Algorithm, ProcessId};
use ractor::{Actor, ActorProcessingErr, ActorRef};
use tokio::sync::Semaphore;

use crate::machine::{Counter, Hammer};

/// `None` starts the process.
type Mail<A> = Option<(ProcessId, <A as Algorithm>::Message)>;

struct Process<A: Algorithm> {
    me: ProcessId,
    peers: Arc<OnceLock<Vec<ActorRef<Mail<A>>>>>,
    finished: Arc<Semaphore>,
    algorithm: PhantomData<fn() -> A>,
}

impl<A: Algorithm> Actor for Process<A> {
    type Msg = Mail<A>;
    type State = Hammer<A>;
    type Arguments = Hammer<A>;

    async fn pre_start(
        &self,
        _myself: ActorRef<Mail<A>>,
        hammer: Hammer<A>,
    ) -> Result<Hammer<A>, ActorProcessingErr> {
        Ok(hammer)
    }

    async fn handle(
        &self,
        _myself: ActorRef<Mail<A>>,
        mail: Mail<A>,
        hammer: &mut Hammer<A>,
    ) -> Result<(), ActorProcessingErr> {
        let peers = self.peers.get().ok_or("all are spawned before the start")?;
        if hammer.step(mail, |to, message| _ = peers[to].cast(Some((self.me, message)))) {
            self.finished.add_permits(1);
        }
        Ok(())
    }
}

pub fn run<A: Algorithm>(processes: usize, entries: u64, counter: &Counter) -> Result<Duration> {
    tokio::runtime::Builder::new_multi_thread().enable_all().build()?.block_on(async {
        let (peers, finished) = (Arc::new(OnceLock::new()), Arc::new(Semaphore::new(0)));
        let mut actors = Vec::new();
        for me in 0..processes {
            let (peers, finished) = (Arc::clone(&peers), Arc::clone(&finished));
            let process = Process::<A> { me, peers, finished, algorithm: PhantomData };
            let hammer = Hammer::new(me, processes, entries, counter);
            actors.push(Actor::spawn(None, process, hammer).await?.0);
        }
        let start = Instant::now();
        for actor in peers.get_or_init(|| actors) {
            _ = actor.cast(None);
        }
        _ = finished.acquire_many(processes as u32).await?;
        Ok(start.elapsed())
    })
}
