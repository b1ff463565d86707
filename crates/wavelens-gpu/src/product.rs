//! The table of products, for what a profiler's files leave out or state wrongly.

/// A GPU as it is sold. For the MI250 and MI250X, one of its two dies, which is what a program sees as a GPU.
#[derive(Debug, PartialEq)]
#[non_exhaustive]
pub struct Product {
    /// Such as `MI300X`.
    pub name: &'static str,
    /// LLVM's name of its processor.
    pub processor: &'static str,
    /// Its PCI device ids, those of virtual functions included.
    pub device_ids: &'static [u64],
    /// Compute units.
    pub compute_units: u64,
    /// Shader engines.
    pub shader_engines: u64,
    /// The top clock. A Radeon's depends on the board.
    pub clock_mhz: Option<u64>,
    /// The peak of its memory.
    pub memory_gb_per_s: f64,
}

const MI250: Product = Product {
    name: "MI250",
    processor: "gfx90a",
    device_ids: &[29708],
    compute_units: 104,
    shader_engines: 8,
    clock_mhz: Some(1700),
    memory_gb_per_s: 1638.4,
};
const MI300X: Product = Product {
    name: "MI300X",
    processor: "gfx942",
    device_ids: &[29857, 29877],
    compute_units: 304,
    shader_engines: 32,
    clock_mhz: Some(2100),
    memory_gb_per_s: 5324.8,
};
const MI350X: Product = Product {
    name: "MI350X",
    processor: "gfx950",
    device_ids: &[30112, 30128],
    compute_units: 256,
    shader_engines: 32,
    clock_mhz: Some(2200),
    memory_gb_per_s: 8192.0,
};

/// Every product that is known.
pub const PRODUCTS: &[Product] = &[
    Product {
        name: "MI100",
        processor: "gfx908",
        device_ids: &[29580],
        compute_units: 120,
        shader_engines: 8,
        clock_mhz: Some(1502),
        memory_gb_per_s: 1228.8,
    },
    Product { name: "MI210", device_ids: &[29711], ..MI250 },
    MI250,
    Product { name: "MI250X", device_ids: &[29704, 29708], compute_units: 110, ..MI250 },
    Product { name: "MI300A", device_ids: &[29856, 29876], compute_units: 228, shader_engines: 24, ..MI300X },
    MI300X,
    Product { name: "MI325X", device_ids: &[29861, 29881], memory_gb_per_s: 6000.0, ..MI300X },
    MI350X,
    Product { name: "MI355X", device_ids: &[30115, 30131], clock_mhz: Some(2400), ..MI350X },
    Product {
        name: "RX7900XTX",
        processor: "gfx1100",
        device_ids: &[29772],
        compute_units: 96,
        shader_engines: 6,
        clock_mhz: None,
        memory_gb_per_s: 960.0,
    },
    Product {
        name: "RX9070XT",
        processor: "gfx1201",
        device_ids: &[30032],
        compute_units: 64,
        shader_engines: 4,
        clock_mhz: None,
        memory_gb_per_s: 640.0,
    },
];

impl Product {
    /// The product of a name such as `mi300x`, `MI300X_A1` or `AMD Radeon RX 9070 XT`.
    pub fn from_name(name: &str) -> Option<&'static Self> {
        let without_stepping = name.split('_').next().unwrap_or(name);
        let letters = without_stepping.replace([' ', '-'], "").to_ascii_uppercase();
        let model = letters.trim_start_matches("AMD").trim_start_matches("INSTINCT").trim_start_matches("RADEON");
        PRODUCTS.iter().find(|product| product.name == model)
    }
}
