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
        let is_whole = explanation.critical_path.as_ref().is_some_and(|path| !path.partial);
        assert!(
            is_whole || profile.waves.is_none() || profile.trust() >= wavelens::Trust::Empty,
            "{}",
            dispatch.name()
        );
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
    for words in ["The limit is vector memory", "1. Waves cannot issue vector loads", "spread them", "4 rounds"] {
        assert!(first_screen.contains(words), "no {words} in {first_screen}");
    }
}

/// The figures are those of an independent implementation of the method.
#[test]
#[ignore = "needs ../shared"]
fn real_paths_and_gains_are_within_ten_points_of_the_reference() {
    let skinny = [
        ("vector_memory", "share", 0.54),
        ("vector_memory", "gain", 0.25),
        ("valu", "gain", 0.11),
        ("lds", "gain", 0.08),
    ];
    let staggered = [("vector_memory", "share", 0.37), ("vector_memory", "gain", 0.12)];
    let wide = [("vector_memory", "share", 0.72), ("vector_memory", "gain", 0.53), ("valu", "gain", 0.18)];
    for (capture, figures) in
        [("skinny_M128_hack0", &skinny[..]), ("skinny_M128_hack1", &staggered), ("al_BN128_nS2_orig", &wide)]
    {
        let result = explained(&corpus(&format!("traces/gfx950_aiter_{capture}")), "");
        let kinds = &result["critical_path"]["kinds"];
        for (kind, key, expected) in figures {
            assert!((real(&of_kind(kinds, kind)[key]) - expected).abs() <= 0.1, "{capture}: {}", of_kind(kinds, kind));
        }
        assert!(real(&of_kind(kinds, "barrier")["share"]) < 0.03);
    }
    let narrow = explained(&corpus("traces/gfx950_hipkittens_torch"), "--dispatch 5");
    assert_eq!(narrow["findings"][0]["kind"], "narrow_access");
}
