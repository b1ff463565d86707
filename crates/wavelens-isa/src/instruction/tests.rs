use super::Counter::*;
use super::*;
use crate::Generation::*;

fn branch(text: &str) -> Option<Branch> {
    Instruction::parse(text, Gfx9).branch
}

fn waits(text: &str, generation: Generation) -> Vec<(Counter, u16)> {
    Instruction::parse(text, generation).waits().collect()
}

/// The counters that it increments, each with whether it retires in order.
fn counters(text: &str, generation: Generation) -> Vec<(Counter, bool)> {
    Instruction::parse(text, generation).increments().map(|up| (up.counter, up.in_order)).collect()
}

#[test]
fn classes() {
    let cases = [
        ("v_mfma_f32_16x16x32_f16 a[0:3], v[0:3], v[4:7], a[0:3]", Class::Matrix),
        ("v_dual_mov_b32 v0, 0 :: v_dual_mov_b32 v1, 0", Class::Valu),
        ("s_getpc_b64 s[0:1]", Class::Salu),
        ("s_buffer_load_dword s0, s[4:7], 0x0", Class::ScalarMemory),
        ("global_atomic_add v0, v1, s[0:1]", Class::VectorStore),
        ("global_atomic_add v2, v0, v1, s[0:1] sc0", Class::VectorLoad),
        ("global_atomic_add_u32 v2, v0, v1, s[0:1] th:TH_ATOMIC_NT_RETURN scope:SCOPE_DEV", Class::VectorLoad),
        ("ds_store_b32 v0, v1", Class::Lds),
        ("s_barrier_wait 0xffff", Class::Barrier),
        ("s_barrier_signal -1", Class::Other),
        ("s_wait_alu 0xfffe", Class::Delay),
        ("buffer_wbl2 sc1", Class::Other),
        ("; label", Class::Other),
        ("", Class::Other),
    ];
    for (text, class) in cases {
        assert_eq!(Instruction::parse(text, Gfx12).class, class, "{text}");
    }
}

#[test]
fn branches() {
    let conditional = branch("s_cbranch_scc1 65534").unwrap();
    assert!(conditional.conditional && !conditional.call);
    assert_eq!(conditional.target(0x100), Some(0xfc));
    let call = branch("s_call_b64 s[30:31], 3").unwrap();
    assert!(call.call && !call.conditional);
    assert_eq!(call.target(0x100), Some(0x110));

    let jump = Branch { conditional: false, call: false, displacement: None };
    assert_eq!(branch("s_branch -2"), Some(Branch { displacement: Some(-2), ..jump }));
    assert_eq!(branch("s_branch label_0040"), Some(jump));
    assert_eq!(branch("s_add_pc_i64 8"), Some(jump));
    assert_eq!(branch("s_nop 3"), None);
}

#[test]
fn waits_have_their_real_fields() {
    assert_eq!(waits("s_waitcnt vmcnt(17) lgkmcnt(0)", Gfx9), [(Vm, 17), (Lgkm, 0)]);
    assert_eq!(waits("s_waitcnt 0x4f71", Gfx9), [(Vm, 17)]);
    assert_eq!(waits("s_waitcnt 0xd07f", Gfx10), [(Lgkm, 16)]);
    assert_eq!(waits("s_waitcnt 0x7f7", Gfx11), [(Vm, 1)]);
    assert_eq!(waits("s_waitcnt_vscnt null, 0x1", Gfx10), [(Vs, 1)]);
    assert_eq!(waits("s_wait_storecnt_dscnt 0x302", Gfx12), [(Store, 3), (Ds, 2)]);
    assert_eq!(waits("s_wait_tensorcnt 0x2", Gfx12), [(Tensor, 2)]);
    assert!(waits("s_wait_idle", Gfx12).contains(&(Km, 0)));
    assert_eq!(waits("s_waitcnt_depctr 0xfff", Gfx11), []);
}

#[test]
fn operations_count_on_their_real_counters() {
    assert_eq!(counters("buffer_load_dword v1, s[0:3], 0 offen lds", Gfx9), [(Vm, true)]);
    assert_eq!(counters("s_buffer_load_dword s0, s[4:7], 0x0", Gfx9), [(Lgkm, false)]);
    assert_eq!(counters("flat_store_b32 v[0:1], v2", Gfx11), [(Vs, false), (Lgkm, false)]);
    assert_eq!(counters("global_atomic_add v0, v1, s[0:1]", Gfx10), [(Vs, true)]);
    assert_eq!(counters("global_atomic_add v2, v0, v1, s[0:1] glc", Gfx10), [(Vm, true)]);
    assert_eq!(counters("image_sample v0, v0, s[0:7], s[8:11] dmask:0x1", Gfx12), [(Sample, true)]);
    assert_eq!(counters("global_load_async_to_lds_b32 v0, v[2:3], off", Gfx1250), [(Async, true), (X, true)]);
    assert_eq!(counters("ds_bvh_stack_push4_pop1_rtn_b32 v0, v1, v2, v[4:7]", Gfx12), [(Ds, true)]);
    assert_eq!(counters("global_wb scope:SCOPE_SYS", Gfx12), [(Store, true)]);
    assert_eq!(counters("global_prefetch_b8 v[0:1], off", Gfx12), []);
}
