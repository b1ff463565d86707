//! Real captures, from `../shared/corpus` beside the checkout.

use wavelens::explain::Explainer;
use wavelens::trace::Decoded;

use super::*;
use crate::harness::corpus;

#[test]
#[ignore = "needs ../shared"]
fn every_dispatch_adds_up() {
    let run = wavelens::trace::Run::open(&[corpus("traces")], Default::default()).unwrap();
    let mut with_waits = 0;
    for dispatch in run.dispatches() {
        let Decoded { output: explanation, profile, .. } = dispatch.analyze(Explainer::new).unwrap();
        assert_eq!(explanation.totals.cost, profile.listing.total().cost(), "{}", dispatch.name());
        assert!(!explanation.overlap_is_approximate, "{}", dispatch.name());
        if let Some((measured, possible)) =
            explanation.occupancy.measured.as_ref().zip(explanation.occupancy.possible.as_ref())
        {
            assert!(measured.mean_waves_per_simd <= possible.waves_per_simd, "{}", dispatch.name());
        }
        check_sums(&json!(explanation));
        with_waits += usize::from(!explanation.waits.charged.is_empty());
    }
    assert!(with_waits > 40, "{with_waits}");
}

#[test]
#[ignore = "needs ../shared"]
fn a_skinny_gemm_has_its_known_figures_under_both_rules() {
    let path = corpus("traces/gfx950_aiter_skinny_M128_hack0");
    for rules in ["0.1", "0.2"] {
        let result = explained(&path, &format!("--rules {rules}"));
        let [found] = list(&result["loops"]) else { panic!() };
        for (pointer, expected) in [
            ("/waves/waves", 48),
            ("/cost", 6_436_404),
            ("/span", 534_841),
            ("/loops/0/head", 0x1f40),
            ("/loops/0/back_edges/0", 0x25cc),
            ("/loops/0/iterations", 1488),
            ("/loops/0/cost", 6_099_872),
            ("/loops/0/iteration_time/intervals", 1440),
            ("/loops/0/iteration_time/total", 5_900_256),
            ("/loops/0/iteration_time/min", 3220),
            ("/loops/0/iteration_time/median", 4000),
            ("/loops/0/iteration_time/p95", 5456),
            ("/loops/0/matrix/cycles", 761_856),
            ("/loops/0/matrix/simd_cycles", 3_072_072),
            ("/waits/total_cycles", 1_029_808),
            ("/waits/unattributed_cycles", 5952),
            ("/waits/shared_cycles", 0),
            ("/waits/charged/0/address", 0x212c),
            ("/waits/charged/0/cycles", 169_112),
            ("/waits/charged/1/address", 0x25a0),
            ("/waits/charged/1/cycles", 75_036),
            ("/occupancy/possible/lds_bytes", 139_520),
            ("/issue_stalls/0/cycles", 835_428),
            ("/issue_stalls/1/cycles", 550_648),
        ] {
            assert_eq!(result.pointer(pointer), Some(&json!(expected)), "{pointer} under {rules}");
        }
        assert_eq!(found["matrix"]["cycles_per_iteration"], 512.0);
        assert_eq!(sum(list(&result["barriers"]), "cost"), 1_340_372);
    }
    let first_screen = text(&path, "").lines().take(24).collect::<String>();
    for words in
        ["0x1f40", "24.8% per SIMD, 12.5% per wave", "barriers: 1,340,372", "0x212c", "issue vector loads: 835,428"]
    {
        assert!(first_screen.contains(words), "no {words} in {first_screen}");
    }
}
