//! Handles: what a client has loaded and registered, shared between its threads.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Condvar, Mutex, PoisonError};

use wavelens_abi::{DataFn, IsaFn, Loaded, Status};

use crate::callbacks::Callback;
use crate::chunks::Chunks;
use crate::lock;

static HANDLES: Mutex<BTreeMap<u64, Arc<Handle>>> = Mutex::new(BTreeMap::new());
static NEXT_ID: AtomicU64 = AtomicU64::new(1);

/// A handle as the client holds it.
#[derive(Debug, Clone, Copy)]
#[repr(C)]
pub struct HandleId(u64);

impl HandleId {
    pub fn create() -> Self {
        let id = NEXT_ID.fetch_add(1, Ordering::Relaxed);
        lock(&HANDLES).insert(id, Arc::default());
        Self(id)
    }

    pub fn get(self) -> Result<Arc<Handle>, Status> {
        lock(&HANDLES).get(&self.0).cloned().ok_or(Status::INVALID_ARGUMENT)
    }

    /// Calls that are running keep the handle's memory until they end.
    pub fn destroy(self) -> Result<(), Status> {
        let handle = lock(&HANDLES).remove(&self.0);
        handle.map(drop).ok_or(Status::INVALID_ARGUMENT)
    }
}

pub fn destroy_all() {
    *lock(&HANDLES) = BTreeMap::new();
}

/// What a parse takes from its handle.
#[derive(Debug, Clone, Default)]
pub struct Settings {
    pub loaded: Loaded,
    pub isa: Option<Callback<IsaFn>>,
    pub traces: Option<Callback<DataFn>>,
}

#[derive(Debug, Default)]
pub struct Handle {
    state: Mutex<State>,
    parse_ended: Condvar,
    pub chunks: Chunks,
}

#[derive(Debug, Default)]
struct State {
    settings: Arc<Settings>,
    /// How often the settings have changed.
    revision: u64,
    parses: Vec<ActiveParse>,
}

/// A parse that is running, and the revision of the settings that it uses.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
struct ActiveParse {
    thread: usize,
    revision: u64,
}

impl Handle {
    /// Runs a parse with the settings as they are now. Any number may run at once.
    pub fn parse<T>(&self, body: impl FnOnce(&Settings) -> T) -> T {
        let mut state = lock(&self.state);
        let settings = state.settings.clone();
        let parse = ActiveParse { thread: this_thread(), revision: state.revision };
        state.parses.push(parse);
        drop(state);
        let _guard = ParseGuard { handle: self, parse };
        body(&settings)
    }

    /// Changes the settings, and waits for the parses that use older ones, so that the client may then free what
    /// its callbacks used. From inside such a parse it does not wait, which would be forever.
    pub fn change<T>(&self, change: impl FnOnce(&mut Settings) -> T) -> T {
        let mut state = lock(&self.state);
        let result = change(Arc::make_mut(&mut state.settings));
        state.revision += 1;
        let revision = state.revision;
        if state.parses.iter().all(|parse| parse.thread != this_thread()) {
            while state.parses.iter().any(|parse| parse.revision < revision) {
                state = self.parse_ended.wait(state).unwrap_or_else(PoisonError::into_inner);
            }
        }
        result
    }
}

/// Takes a parse off its handle's list when it ends, by a panic too.
struct ParseGuard<'a> {
    handle: &'a Handle,
    parse: ActiveParse,
}

impl Drop for ParseGuard<'_> {
    fn drop(&mut self) {
        let mut state = lock(&self.handle.state);
        if let Some(position) = state.parses.iter().position(|parse| *parse == self.parse) {
            state.parses.swap_remove(position);
        }
        self.handle.parse_ended.notify_all();
    }
}

/// Tells threads apart. `std::thread::current` would leave a destructor in each, to run after `dlclose`.
fn this_thread() -> usize {
    thread_local!(static MARK: u8 = const { 0 });
    MARK.with(|mark| std::ptr::from_ref(mark).addr())
}
