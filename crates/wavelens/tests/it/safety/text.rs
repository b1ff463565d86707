//! Names in a capture stay text, wherever they are printed.

use wavelens::trace::Generation;
use wavelens_synth::{Launch, tiled_matmul};

use crate::harness::Folder;
use crate::samples;

#[test]
fn a_name_cannot_turn_a_line_around_or_send_the_terminal_a_command() {
    let name = "left\u{202e}right\u{1b}[2J\u{2066}";
    let folder =
        Folder::with("tables/9_kernel_trace.csv", samples::kernel_trace("Agent 3").replace(samples::ADD, name));
    let mut program = tiled_matmul(Generation::Gfx9, 2);
    program.name = name.to_owned();
    folder.write_dispatch("run", 1, &program, &Launch::default());
    let commands = ["kernels tables", "summary tables", "summary run", "explain run", "diff run run"];
    for command in commands.into_iter().chain(["diff tables tables --markdown", "diff run run --markdown"]) {
        let printed = folder.run(command).exits(0).says("left").printed();
        assert!(!printed.contains(['\u{202e}', '\u{1b}', '\u{2066}']), "{command}: {printed:?}");
    }
}
