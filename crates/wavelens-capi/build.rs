//! Gives the library AMD's SONAME, which programs linked to either library then ask for.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|os| os == "linux") {
        println!("cargo::rustc-cdylib-link-arg=-Wl,-soname,librocprof-trace-decoder.so.0.2");
    }
}
