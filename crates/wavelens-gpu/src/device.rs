//! One GPU's sizes and clocks: what the files state, completed and corrected from the table of products.

use std::str::FromStr;

use crate::product::{PRODUCTS, Product};
use crate::{Family, Processor};

/// A die of gfx942 or gfx950 has this many shader engines, and at most this many compute units.
const ENGINES_OF_DIE: u64 = 4;
const MOST_UNITS_OF_DIE: u64 = 40;

/// What a profiler's files say of a GPU. They write 0 for what they do not know, which is `None` here.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct StatedDevice {
    /// Such as `gfx942`. Empty if it is not stated.
    pub processor: String,
    /// Such as `AMD Instinct MI300X`, which some drivers do not know.
    pub product_name: String,
    /// The PCI device id.
    pub device_id: Option<u64>,
    /// Compute units.
    pub compute_units: Option<u64>,
    /// Compute dies.
    pub dies: Option<u64>,
    /// The top clock.
    pub clock_mhz: Option<u64>,
    /// The waves that a compute unit can hold.
    pub wave_slots: Option<u64>,
    /// Shader engines.
    pub shader_engines: Option<u64>,
    /// Scalar caches.
    pub scalar_caches: Option<u64>,
    /// The width of the memory bus.
    pub memory_bus_bits: Option<u64>,
    /// The top clock of the memory.
    pub memory_clock_mhz: Option<u64>,
    /// The peak of the memory.
    pub memory_gb_per_s: Option<f64>,
    /// Whether the memory is divided among partitions, each of which has only some of its channels.
    pub has_divided_memory: bool,
}

/// A GPU as the user names it: a product such as `MI300X`, or a processor such as `gfx942`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct GpuName {
    processor: Processor,
    product: Option<&'static Product>,
}

impl GpuName {
    /// Its processor.
    pub fn processor(self) -> Processor {
        self.processor
    }

    /// Whether nothing that is known of `device` speaks against this name.
    pub fn can_be(self, device: &Device) -> bool {
        let own = device.product.as_deref().and_then(Product::from_name);
        let is_other_product = own.zip(self.product).is_some_and(|(own, named)| own != named);
        Family::of(self.processor) == device.family && !is_other_product
    }
}

impl FromStr for GpuName {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let product = Product::from_name(text);
        let target = product.map_or(text, |product| product.processor).trim().to_ascii_lowercase();
        match Processor::from_name(&target).or_else(|| Processor::from_name(&format!("{target}-generic"))) {
            Some(processor) => Ok(Self { processor, product }),
            None => {
                let products: Vec<&str> = PRODUCTS.iter().map(|product| product.name).collect();
                Err(format!("expected one of {}, or a processor such as gfx942", products.join(", ")))
            }
        }
    }
}

/// The GPU, or the partition of one, that some counters are from. What is not known is `None`.
#[derive(Debug, Clone, Default, PartialEq, serde::Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Device {
    /// Such as `MI300X`.
    pub product: Option<String>,
    /// Such as `gfx942`.
    pub processor: Option<String>,
    /// `None` also for a processor whose counters are not known.
    pub family: Option<Family>,
    /// Compute units.
    pub compute_units: Option<u64>,
    /// Compute dies.
    pub dies: Option<u64>,
    /// The top clock.
    pub clock_mhz: Option<u64>,
    /// The waves that a compute unit can hold.
    pub wave_slots: Option<u64>,
    /// The channels of L2.
    pub l2_channels: Option<u64>,
    /// Scalar caches, and as many instruction caches.
    pub scalar_caches: Option<u64>,
    /// The peak of its memory.
    pub memory_gb_per_s: Option<f64>,
    /// What the files state that cannot be true, and what is taken instead.
    pub corrections: Vec<String>,
}

impl StatedDevice {
    /// The processor, without features such as `:xnack-`.
    pub fn known_processor(&self) -> Option<Processor> {
        Processor::from_name(&self.processor.split(':').next()?.trim().to_ascii_lowercase())
    }

    /// Whether it can be all of `product`, and not a partition or a smaller model with the same id.
    fn can_be(&self, product: &Product) -> bool {
        let family = Processor::from_name(product.processor).and_then(Family::of);
        self.compute_units.is_none_or(|units| units == product.compute_units)
            && self.known_processor().is_none_or(|processor| Family::of(processor) == family)
    }

    fn product(&self) -> Option<&'static Product> {
        let by_id = PRODUCTS.iter().filter(|product| self.device_id.is_some_and(|id| product.device_ids.contains(&id)));
        by_id.chain(Product::from_name(&self.product_name)).find(|product| self.can_be(product))
    }

    fn stated_memory_peak(&self, family: Option<Family>) -> Option<f64> {
        if self.memory_gb_per_s.is_some() {
            return self.memory_gb_per_s;
        }
        // The other small gfx11 processors share the CPU's memory, whose kind no file states.
        if family == Some(Family::Gfx11) && !matches!(&*self.processor, "gfx1100" | "gfx1101" | "gfx1102") {
            return None;
        }
        let bytes = self.memory_bus_bits? as f64 / 8.0;
        Some(bytes * self.memory_clock_mhz? as f64 * family?.memory_transfers() as f64 / 1000.0)
    }
}

impl Device {
    /// The GPU of this name, whole.
    pub fn named(name: GpuName) -> Self {
        Self::new(&StatedDevice::default(), Some(name))
    }

    /// The GPU that the files describe. `named` fills in what they leave out.
    pub fn new(stated: &StatedDevice, named: Option<GpuName>) -> Self {
        let named_product = named.and_then(|named| named.product);
        let product = stated.product().or(named_product.filter(|product| stated.can_be(product)));
        let of_product = product.and_then(|product| Processor::from_name(product.processor));
        let processor = stated.known_processor().or(of_product).or(named.map(GpuName::processor));
        let family = processor.and_then(Family::of);
        let engines = stated.shader_engines.or(product.map(|product| product.shader_engines));
        let mut device = Self {
            product: product.map(|product| product.name.to_owned()).or_else(|| unless_empty(&stated.product_name)),
            processor: processor.map(|processor| processor.name().to_owned()).or(unless_empty(&stated.processor)),
            family,
            compute_units: stated.compute_units.or(product.map(|product| product.compute_units)),
            clock_mhz: stated.clock_mhz.or(product.or(named_product).and_then(|product| product.clock_mhz)),
            wave_slots: stated.wave_slots.or(family.map(Family::wave_slots)),
            memory_gb_per_s: stated.stated_memory_peak(family),
            ..Self::default()
        };
        device.settle_dies(stated.dies, engines);
        if let Some(product) = product.filter(|_| !stated.has_divided_memory) {
            device.settle_memory(product);
        } else if !device.corrections.is_empty() {
            // It was worked out from the wrong number of dies.
            device.memory_gb_per_s = None;
        }
        if let Some(channels) = family.and_then(Family::l2_channels_of_die) {
            device.l2_channels = device.dies.map(|dies| dies.saturating_mul(channels));
            device.scalar_caches = stated.scalar_caches.or_else(|| scalar_caches(device.compute_units?, engines?));
        }
        device
    }

    /// rocprofiler-compute writes one die for a product that it does not know.
    fn settle_dies(&mut self, stated: Option<u64>, engines: Option<u64>) {
        self.dies = stated;
        let Some(family) = self.family else { return };
        if !family.has_several_dies() {
            self.dies = Some(1);
            return;
        }
        let fewest = self.compute_units.map(|units| units.div_ceil(MOST_UNITS_OF_DIE));
        if stated.is_some_and(|dies| dies >= fewest.unwrap_or(1)) {
            return;
        }
        self.dies = engines.map(|engines| engines.div_ceil(ENGINES_OF_DIE)).max(fewest);
        if let Some(wrong) = stated
            && let Some(dies) = self.dies
            && let Some(units) = self.compute_units
        {
            self.corrections.push(format!("{units} compute units are on {dies} dies, not {wrong}"));
        }
    }

    fn settle_memory(&mut self, product: &Product) {
        const TOLERANCE: f64 = 0.1;
        let peak = product.memory_gb_per_s;
        if let Some(wrong) = self.memory_gb_per_s.filter(|stated| (stated / peak - 1.0).abs() > TOLERANCE) {
            self.corrections.push(format!("the memory of {} peaks at {peak:.0} GB/s, not {wrong:.0}", product.name));
        }
        self.memory_gb_per_s = Some(peak);
    }
}

/// Two compute units of an engine share one.
fn scalar_caches(compute_units: u64, engines: u64) -> Option<u64> {
    engines.checked_mul(compute_units.div_ceil(engines.checked_mul(2)?.max(1)))
}

fn unless_empty(text: &str) -> Option<String> {
    if text.is_empty() { None } else { Some(text.to_owned()) }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn gfx942(device_id: u64, compute_units: u64, dies: u64) -> StatedDevice {
        StatedDevice {
            processor: "gfx942".into(),
            device_id: Some(device_id),
            compute_units: Some(compute_units),
            dies: Some(dies),
            ..StatedDevice::default()
        }
    }

    #[test]
    fn a_product_gives_every_constant() {
        let device = Device::new(&StatedDevice::default(), "mi300a".parse().ok());
        assert_eq!([device.compute_units, device.dies, device.l2_channels], [Some(228), Some(6), Some(96)]);
        assert_eq!([device.scalar_caches, device.clock_mhz], [Some(120), Some(2100)]);
        assert_eq!(device.memory_gb_per_s, Some(5324.8));
    }

    #[test]
    fn a_processor_gives_only_its_family() {
        let device = Device::new(&StatedDevice::default(), "GFX942".parse().ok());
        assert_eq!(device.family, Some(Family::Gfx942));
        assert_eq!([device.compute_units, device.dies, device.clock_mhz], [None; 3]);
    }

    #[test]
    fn one_die_and_its_bandwidth_are_corrected() {
        let device = Device::new(&StatedDevice { memory_gb_per_s: Some(700.0), ..gfx942(29861, 304, 1) }, None);
        assert_eq!([device.dies, device.l2_channels], [Some(8), Some(128)]);
        assert_eq!(device.memory_gb_per_s, Some(6000.0));
        assert_eq!(device.corrections.len(), 2);
    }

    #[test]
    fn a_partition_does_not_get_the_memory_of_the_whole() {
        let device = Device::new(&gfx942(29857, 38, 1), "MI300X".parse().ok());
        assert_eq!([device.compute_units, device.dies], [Some(38), Some(1)]);
        assert_eq!(device.memory_gb_per_s, None);
    }

    #[test]
    fn the_memory_bus_gives_the_peak_of_an_unknown_product() {
        let stated = StatedDevice { memory_bus_bits: Some(4096), memory_clock_mhz: Some(1000), ..gfx942(1, 80, 4) };
        assert_eq!(Device::new(&stated, None).memory_gb_per_s, Some(2048.0));
    }
}
