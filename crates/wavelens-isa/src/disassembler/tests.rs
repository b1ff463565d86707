use super::*;

fn disassemble(processor: &str, words: &[u32]) -> (usize, String) {
    let code: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
    let mut text = String::new();
    let size = Disassembler::new(Processor::from_name(processor).unwrap()).write(&code, &mut text).unwrap();
    (size / 4, text)
}

/// The texts are llvm-mc 22's.
#[test]
fn words_become_text() {
    #[rustfmt::skip]
    let cases: &[(&str, &[u32], &str)] = &[
        ("gfx900", &[0xd1c1_8100, 0x2bc0_0501], "v_mad_f32 v0, -|v1|, s2, 0.5 clamp mul:2"),
        ("gfx906", &[0x3e02_06f9, 0x0602_0502],
            "v_add_f16_sdwa v1, v2, v3 dst_sel:WORD_1 dst_unused:UNUSED_PAD src0_sel:BYTE_2 src1_sel:DWORD"),
        ("gfx908", &[0xd3d9_4005, 0x1800_0101], "v_accvgpr_write_b32 a5, v1"),
        ("gfx90a", &[0xdd3d_8000, 0x007f_0402], "global_atomic_add_f64 v[0:1], v[2:3], v[4:5], off glc"),
        ("gfx942", &[0xbf8c_4071], "s_waitcnt vmcnt(17) lgkmcnt(0)"),
        ("gfx942", &[0xe051_9000, 0x8001_0001], "buffer_load_dword v1, s[4:7], 0 offen sc1 lds"),
        ("gfx942", &[0xbf85_fffe], "s_cbranch_scc1 65534"),
        ("gfx950", &[0xd3ac_0000, 0x0002_2b14, 0xd3ad_8c00, 0x0402_1100],
            "v_mfma_scale_f32_16x16x128_f8f6f4 a[0:3], v[0:3], v[8:15], a[0:3], v20, v21 op_sel_hi:[0,0,0] cbsz:4"),
        ("gfx1010", &[0xb900_f801], "s_getreg_b32 s0, hwreg(HW_REG_MODE)"),
        ("gfx1030", &[0xf080_0f0a, 0x0040_0004, 0x0000_0009],
            "image_sample  v[0:3], [v4, v9], s[0:7], s[8:11] dmask:0xf dim:SQ_RSRC_IMG_2D"),
        ("gfx1100", &[0xca08_00ff, 0x0000_0702, 0x0000_1234], "v_dual_mov_b32 v0, 0x1234 :: v_dual_add_f32 v1, v2, v3"),
        ("gfx1100", &[0xd8d4_0907, 0x0000_0001], "ds_swizzle_b32 v0, v1 offset:swizzle(BITMASK_PERM,\"01pip\")"),
        ("gfx1151", &[0x0600_04e9, 0x0539_7701], "v_add_f32_dpp v0, v1, v2 dpp8:[7,6,5,4,3,2,1,0]"),
        ("gfx1201", &[0xf400_2001, 0xf8ff_fff0], "s_load_b64 s[0:1], s[2:3], -0x10"),
        ("gfx1201", &[0xbf87_0491], "s_delay_alu instid0(VALU_DEP_1) | instskip(NEXT) | instid1(SALU_CYCLE_1)"),
        ("gfx1250", &[0xbe80_01fe, 0x5678_9abc, 0x0000_1234], "s_mov_b64 s[0:1], 0x123456789abc"),
        ("gfx1251", &[0xbe80_01fe, 0x5678_9abc, 0x0000_1234], "s_mov_b64 s[0:1], 0x123456789abc"),
        ("gfx1250", &[0xd071_0001, 0x7c00_0000, 0x7c7c_0400], "tensor_load_to_lds s[0:3], s[4:11]"),
        ("gfx1200", &[0xed05_007c, 0x003c_0001, 0x0000_0000],
            "scratch_load_b32 v1, off, off th:TH_LOAD_BYPASS scope:SCOPE_SYS"),
        ("gfx1250", &[0x4604_0504, 0, 0xc1f0_0000], "v_fmamk_f64 v[2:3], v[4:5], 0xc1f00000, v[2:3]"),
    ];
    for &(processor, words, text) in cases {
        assert_eq!(disassemble(processor, &[words, &[0xbf80_0000; 4]].concat()), (words.len(), text.to_owned()));
    }
}

/// LLVM 22 rejects the filler that newer compilers put in the unused source.
#[test]
fn scaled_matrices_take_any_filler() {
    let (size, text) = disassemble("gfx1250", &[0xcc35_0000, 0x0203_198e, 0xcc33_207c, 0x0202_2150]);
    assert_eq!((size, crate::mnemonic(&text)), (4, "v_wmma_scale_f32_16x16x128_f8f6f4"));
}

#[test]
fn unknown_opcodes_keep_the_size_of_their_format() {
    assert_eq!(disassemble("gfx942", &[0xd37f_0000, 1, 2]), (2, ".long 0xd37f0000, 0x00000001".into()));
    assert_eq!(disassemble("gfx1100", &[0xbe80_f0ff, 5, 6]), (2, ".long 0xbe80f0ff, 0x00000005".into()));
    assert_eq!(disassemble("gfx1200", &[0xd7ff_0000, 0xfa, 1, 2]).0, 3);
    assert_eq!(disassemble("gfx1200", &[0xffff_ffff, 0]).0, 1);
}

#[test]
fn an_instruction_that_is_cut_short_is_data() {
    assert_eq!(disassemble("gfx942", &[0x7e00_02ff]), (1, ".long 0x7e0002ff".into()));
}

#[test]
fn any_words_decode_on_every_processor() {
    let mut rng = fastrand::Rng::with_seed(1);
    for processor in Processor::all() {
        for _ in 0..2_000 {
            let (size, text) = disassemble(processor.name(), &[(); 6].map(|()| rng.u32(..)));
            assert!((1..=5).contains(&size) && !text.is_empty());
        }
    }
}
