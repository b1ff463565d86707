//! One element of `traceEvents`, with the fields that are read. Their types differ between releases of PyTorch.

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;

use serde::de::{self, IgnoredAny, MapAccess};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;
use wavelens_core::words::fixed_point;

/// What an event is, by its `cat`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Category {
    Kernel,
    Copy,
    Call,
    Annotation,
    Operator,
}

impl Category {
    /// `None` for the events that are not read. The names with capitals are those of PyTorch before 1.13.
    pub fn called(name: &[u8]) -> Option<Self> {
        Some(match name {
            b"kernel" | b"gpu_memset" | b"Kernel" | b"Memset" => Self::Kernel,
            b"gpu_memcpy" | b"Memcpy" => Self::Copy,
            b"cuda_runtime" | b"cuda_driver" | b"Runtime" => Self::Call,
            b"user_annotation" => Self::Annotation,
            b"cpu_op" | b"Operator" => Self::Operator,
            _ => return None,
        })
    }
}

/// A string whose bytes need not be UTF-8, and which is copied only if it has escapes.
#[derive(Debug, Default)]
pub(super) struct Bytes<'a>(pub Cow<'a, [u8]>);

impl<'de: 'a, 'a> Deserialize<'de> for Bytes<'a> {
    fn deserialize<D: Deserializer<'de>>(json: D) -> Result<Self, D::Error> {
        struct BytesVisitor;
        impl<'de> de::Visitor<'de> for BytesVisitor {
            type Value = Bytes<'de>;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("a string")
            }

            fn visit_borrowed_bytes<E>(self, bytes: &'de [u8]) -> Result<Self::Value, E> {
                Ok(Bytes(Cow::Borrowed(bytes)))
            }

            fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Self::Value, E> {
                Ok(Bytes(Cow::Owned(bytes.to_vec())))
            }
        }
        json.deserialize_bytes(BytesVisitor)
    }
}

/// Any value or none, which is looked at only if it is needed.
#[derive(Debug, Clone, Copy, Default, Deserialize)]
#[serde(transparent)]
pub(super) struct Field<'a>(#[serde(borrow)] Option<&'a RawValue>);

impl<'a> Field<'a> {
    /// As it is written, without quotes.
    pub fn text(self) -> Option<&'a str> {
        Some(self.0?.get().trim_matches('"'))
    }

    /// From `7`, `7.0`, `"7"` or `"stream 7"`.
    pub fn integer(self) -> Option<u64> {
        fixed_point(self.text()?.rsplit(' ').next()?, 0)
    }

    /// From microseconds, which a double would not hold to the nanosecond.
    pub fn nanoseconds(self) -> Option<u64> {
        let text = self.text()?;
        fixed_point(text, 3).or_else(|| {
            let with_exponent = text.parse::<f64>().ok().filter(|_| text.contains(['e', 'E']))?;
            fixed_point(&with_exponent.to_string(), 3)
        })
    }

    /// The product of a list of three sizes.
    pub fn volume(self) -> Option<u64> {
        let sizes: [u64; 3] = serde_json::from_str(self.text()?).ok()?;
        sizes.into_iter().reduce(u64::saturating_mul)
    }
}

/// An object of which some keys are read. Unlike with a derived reader, a key may come twice, and the last one holds.
trait Object<'a>: Default {
    /// Reads the value of `key`.
    fn read<A: MapAccess<'a>>(&mut self, key: &[u8], map: &mut A) -> Result<(), A::Error>;
}

struct ObjectVisitor<T>(PhantomData<T>);

impl<'de, T: Object<'de>> de::Visitor<'de> for ObjectVisitor<T> {
    type Value = T;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<T, A::Error> {
        let mut object = T::default();
        while let Some(Bytes(key)) = map.next_key()? {
            object.read(&key, &mut map)?;
        }
        Ok(object)
    }
}

#[derive(Debug, Default)]
pub(super) struct Event<'a> {
    pub phase: Field<'a>,
    pub category: Field<'a>,
    pub name: Option<Bytes<'a>>,
    pub process: Field<'a>,
    pub thread: Field<'a>,
    pub start: Field<'a>,
    pub duration: Field<'a>,
    pub arguments: Option<Arguments<'a>>,
}

impl<'a> Object<'a> for Event<'a> {
    fn read<A: MapAccess<'a>>(&mut self, key: &[u8], map: &mut A) -> Result<(), A::Error> {
        match key {
            b"ph" => self.phase = map.next_value()?,
            b"cat" => self.category = map.next_value()?,
            b"name" => self.name = map.next_value()?,
            b"pid" => self.process = map.next_value()?,
            b"tid" => self.thread = map.next_value()?,
            b"ts" => self.start = map.next_value()?,
            b"dur" => self.duration = map.next_value()?,
            b"args" => self.arguments = map.next_value()?,
            _ => _ = map.next_value::<IgnoredAny>()?,
        }
        Ok(())
    }
}

impl<'de> Deserialize<'de> for Event<'de> {
    fn deserialize<D: Deserializer<'de>>(json: D) -> Result<Self, D::Error> {
        json.deserialize_map(ObjectVisitor(PhantomData))
    }
}

#[derive(Debug, Default)]
pub(super) struct Arguments<'a> {
    pub device: Field<'a>,
    pub stream: Field<'a>,
    pub correlation: Field<'a>,
    pub bytes: Field<'a>,
    pub grid: Field<'a>,
    pub block: Field<'a>,
    pub shared_memory: Field<'a>,
    pub collective: Field<'a>,
    pub group: Field<'a>,
    pub group_size: Field<'a>,
    pub elements_in: Field<'a>,
    pub elements_out: Field<'a>,
    pub dtype: Field<'a>,
}

impl<'a> Object<'a> for Arguments<'a> {
    fn read<A: MapAccess<'a>>(&mut self, key: &[u8], map: &mut A) -> Result<(), A::Error> {
        let field = match key {
            b"device" => &mut self.device,
            b"stream" => &mut self.stream,
            b"correlation" => &mut self.correlation,
            b"bytes" => &mut self.bytes,
            b"grid" => &mut self.grid,
            b"block" => &mut self.block,
            b"shared memory" => &mut self.shared_memory,
            b"Collective name" => &mut self.collective,
            b"Process Group Name" => &mut self.group,
            b"Group size" => &mut self.group_size,
            b"In msg nelems" => &mut self.elements_in,
            b"Out msg nelems" => &mut self.elements_out,
            b"dtype" => &mut self.dtype,
            _ => return map.next_value::<IgnoredAny>().map(drop),
        };
        *field = map.next_value()?;
        Ok(())
    }
}

impl<'de> Deserialize<'de> for Arguments<'de> {
    fn deserialize<D: Deserializer<'de>>(json: D) -> Result<Self, D::Error> {
        json.deserialize_map(ObjectVisitor(PhantomData))
    }
}
