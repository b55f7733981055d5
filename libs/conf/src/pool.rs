//! The pools of FAIR scheduling, as `fairscheduler.xml` describes them.

use std::num::NonZeroU32;

use roxmltree::Node;

use crate::Value;
use crate::text::{child_text, parse_xml};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum SchedulingMode {
    #[default]
    Fifo,
    Fair,
}

impl Value for SchedulingMode {
    fn parse(text: &str) -> Result<Self, String> {
        match text.trim().to_ascii_uppercase().as_str() {
            "FIFO" => Ok(Self::Fifo),
            "FAIR" => Ok(Self::Fair),
            _ => Err("FIFO or FAIR".to_owned()),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pool {
    pub name: String,
    /// How the pool's own stages share its slots.
    pub mode: SchedulingMode,
    /// How many tasks it runs before slots are shared by weight.
    pub min_share: u32,
    pub weight: NonZeroU32,
}

impl Pool {
    /// The pool of jobs that name none.
    pub const DEFAULT_NAME: &str = "default";

    /// A pool of which only the name is known.
    pub fn named(name: &str) -> Self {
        Self { name: name.to_owned(), mode: SchedulingMode::Fifo, min_share: 0, weight: NonZeroU32::MIN }
    }

    /// The file's pools, among which there is always the default one, and a warning for each thing that was ignored.
    pub fn parse_all(xml: &str) -> Result<(Vec<Self>, Vec<String>), String> {
        let document = parse_xml(xml)?;
        let (mut pools, mut warnings) = (Vec::<Self>::new(), Vec::new());
        for element in document.descendants().filter(|node| node.has_tag_name("pool")) {
            let Some(name) = element.attribute("name") else {
                warnings.push("A pool has no name, and is ignored.".to_owned());
                continue;
            };
            let mut pool = Self::named(name);
            let problems = [
                read_field(element, "schedulingMode", &mut pool.mode),
                read_field(element, "minShare", &mut pool.min_share),
                read_field(element, "weight", &mut pool.weight),
            ];
            warnings.extend(problems.into_iter().filter_map(Result::err).map(|text| format!("Pool {name}: {text}")));
            if let Some(earlier) = pools.iter_mut().find(|earlier| earlier.name == name) {
                warnings.push(format!("Pool {name} is defined more than once. The last definition is used."));
                *earlier = pool;
            } else {
                pools.push(pool);
            }
        }
        if pools.iter().all(|pool| pool.name != Self::DEFAULT_NAME) {
            pools.push(Self::named(Self::DEFAULT_NAME));
        }
        Ok((pools, warnings))
    }
}

/// Leaves `value` as it is if the field is absent or invalid.
fn read_field<T: Value>(pool: Node, field: &str, value: &mut T) -> Result<(), String> {
    let Some(text) = child_text(pool, field) else { return Ok(()) };
    *value = T::parse(&text)
        .map_err(|expected| format!("{field} is '{}' but should be {expected}. The default is used.", text.trim()))?;
    Ok(())
}
