//! Prints what holds back the costliest dispatch of a run. It needs none of the crate's features.
//!
//!     cargo run --example bottlenecks -- att_output

use wavelens::explain::ExplainRequest;
use wavelens::{Capture, Error, Options};

fn main() -> Result<(), Error> {
    let paths: Vec<_> = std::env::args_os().skip(1).collect();
    let answer = Capture::open(&paths, &Options::default())?.all().explain(&ExplainRequest::default())?;
    println!("trust: {:?}", answer.trust());
    for bottleneck in &answer.value.explanation.bottlenecks {
        println!("{} cycles: {}", bottleneck.cycles, bottleneck.message);
    }
    Ok(())
}
