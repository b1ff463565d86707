//! `report` and `export --format perfetto`, end to end. What the page does in a browser is tested in `tests/report`.

pub mod marked;
mod page;
mod perfetto;

use wavelens_render::perfetto::proto;

use crate::harness::Folder;

#[track_caller]
fn refuses(folder: &Folder, arguments: &str, reason: &str) {
    let message = folder.refusal(arguments);
    assert!(message.contains(reason), "{message}");
}
