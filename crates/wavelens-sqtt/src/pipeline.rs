//! Running the layers in turn on one thread, or side by side on three.

use std::sync::mpsc::{self, Receiver, SyncSender};
use std::thread::{self, ScopedJoinHandle};

use crate::outlet::{Engine, Item, Outlet};
use crate::report::{Flow, Halt};
use crate::{Source, TraceReport};

/// Cuts bytes into timed tokens.
pub trait Scanner: Send {
    type Tokens: Default + Send;

    /// Replaces `tokens` with those of the next window, and says whether more windows follow.
    /// After an error `tokens` holds those that came before it.
    fn scan(&mut self, source: &mut dyn Source, tokens: &mut Self::Tokens) -> Flow<bool>;

    /// Adds the damage that the scanner has seen to the report.
    fn describe(&self, report: &mut TraceReport);
}

/// Turns tokens into records.
pub trait Model<Tokens> {
    fn act(&mut self, tokens: &Tokens, engine: &mut Engine<'_>) -> Flow;

    /// Delivers what remains at the end of the trace.
    fn finish(&mut self, engine: &mut Engine<'_>) -> Flow;
}

/// How many windows or parcels may be in flight between two threads.
const DEPTH: usize = 4;

/// Decodes a trace, scanning it on a thread of its own if `scan_apart`.
pub fn run<S: Scanner>(
    mut scanner: S,
    model: &mut impl Model<S::Tokens>,
    source: &mut dyn Source,
    engine: &mut Engine<'_>,
    scan_apart: bool,
) -> Flow {
    let flow = if scan_apart {
        scan_ahead(&mut scanner, model, source, engine)
    } else {
        scan_in_turn(&mut scanner, model, source, engine)
    };
    scanner.describe(&mut engine.report);
    flow.and_then(|()| model.finish(engine))
}

fn scan_in_turn<S: Scanner>(
    scanner: &mut S,
    model: &mut impl Model<S::Tokens>,
    source: &mut dyn Source,
    engine: &mut Engine<'_>,
) -> Flow {
    let mut tokens = S::Tokens::default();
    loop {
        let more = scanner.scan(source, &mut tokens);
        model.act(&tokens, engine)?;
        if !more? {
            return Ok(());
        }
    }
}

fn scan_ahead<S: Scanner>(
    scanner: &mut S,
    model: &mut impl Model<S::Tokens>,
    source: &mut dyn Source,
    engine: &mut Engine<'_>,
) -> Flow {
    thread::scope(|scope| {
        let (send_full, full) = mpsc::sync_channel(DEPTH);
        let (send_empty, empty) = mpsc::channel();
        let scanning = thread::Builder::new().spawn_scoped(scope, move || {
            loop {
                let mut tokens = empty.try_recv().unwrap_or_default();
                let more = scanner.scan(source, &mut tokens);
                send_full.send(tokens).map_err(|_| Halt::Stopped)?;
                if !more? {
                    return Ok(());
                }
            }
        })?;
        for tokens in full {
            model.act(&tokens, engine)?;
            // The buffer goes back for reuse. That fails after the last window, when the scanner has no use for it.
            let _ = send_empty.send(tokens);
        }
        join(scanning)
    })
}

/// Runs `produce` on a thread of its own, and passes what it sends to `outlet` on this one.
pub fn deliver_apart(
    outlet: &mut dyn Outlet,
    produce: impl FnOnce(&mut dyn Outlet) -> (TraceReport, Flow) + Send,
) -> std::io::Result<(TraceReport, Flow)> {
    thread::scope(|scope| {
        let (sender, parcels) = mpsc::sync_channel(DEPTH);
        let producing = thread::Builder::new().spawn_scoped(scope, move || {
            let mut post = Post { parcel: Vec::new(), weight: 0, sender };
            let (report, flow) = produce(&mut post);
            (report, flow.and(post.flush()))
        })?;
        let delivered = forward(parcels, outlet);
        let (report, produced) = join(producing);
        Ok((report, delivered.and(produced)))
    })
}

/// Passes on every item until the outlet stops. Dropping the receiver then stops the sending thread too.
fn forward(parcels: Receiver<Vec<Item>>, outlet: &mut dyn Outlet) -> Flow {
    for item in parcels.into_iter().flatten() {
        outlet.send(item)?;
    }
    Ok(())
}

fn join<T>(thread: ScopedJoinHandle<'_, T>) -> T {
    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

/// Gathers items into parcels, since waking another thread costs more than a short wave does.
struct Post {
    parcel: Vec<Item>,
    /// The work that the parcel holds, roughly in records.
    weight: usize,
    sender: SyncSender<Vec<Item>>,
}

impl Post {
    const FULL: usize = 32_768;

    fn flush(&mut self) -> Flow {
        self.weight = 0;
        self.sender.send(std::mem::take(&mut self.parcel)).map_err(|_| Halt::Stopped)
    }
}

impl Outlet for Post {
    fn send(&mut self, item: Item) -> Flow {
        self.weight += match &item {
            Item::Wave { wave, .. } => 64 + wave.records.len(),
            Item::Event(_) | Item::Dispatch(_) => 16,
            _ => Self::FULL,
        };
        self.parcel.push(item);
        if self.weight >= Self::FULL { self.flush() } else { Ok(()) }
    }
}
