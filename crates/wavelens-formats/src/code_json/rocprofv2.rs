//! rocprofv2's listing, which has the instructions that ran, in the order first reached, and no addresses.

use wavelens_core::Row;
use wavelens_sqtt::Pc;

/// The comment that opens the listing. It would pass for the label of a function.
const OPENING: &str = "; Begin ATT ASM";

/// Gives each instruction its line number for an address, and each label that of the instruction after it.
pub(super) fn place_rows(rows: &mut [Row]) {
    let mut address = rows.len() as u64;
    for (position, row) in rows.iter_mut().enumerate().rev() {
        if row.text == OPENING {
            "; label".clone_into(&mut row.text);
        }
        if !row.is_label() {
            address = position as u64;
        }
        if let Some(text) = spell_backward_branch(&row.text) {
            row.text = text;
        }
        row.pc = Pc::new(0, address);
    }
}

/// An offset counted from a line number would close a loop that is not there. The assembler's `.-BYTES` says the same
/// and is taken as a label is, so that the waves show where the branch leads.
fn spell_backward_branch(text: &str) -> Option<String> {
    let (mnemonic, operand) = text.split_once(' ')?;
    if mnemonic != "s_branch" && !mnemonic.starts_with("s_cbranch_") {
        return None;
    }
    let words = operand.parse::<i32>().ok()? as i16;
    (words < 0).then(|| format!("{mnemonic} .-{}", -4 * (i32::from(words) + 1)))
}
