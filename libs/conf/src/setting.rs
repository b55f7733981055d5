//! How a setting is declared.

use std::marker::PhantomData;

/// What is known of a setting apart from its type.
#[derive(Debug)]
pub struct Entry {
    pub key: &'static str,
    /// Spelled as a user would. Empty when the setting is unset by default.
    pub default: &'static str,
    pub doc: &'static str,
    pub(crate) check: fn(&str) -> Result<(), String>,
}

impl Entry {
    /// The name that the setting had before Spark 3.1, if that was another.
    pub(crate) fn former_key(&self) -> Option<String> {
        let renamed = self.key.contains("excludeOnFailure");
        renamed.then(|| self.key.replace("excludeOnFailure", "blacklist").replace("Excluded", "Blacklisted"))
    }
}

/// A setting whose value has type `T`.
#[derive(Debug)]
pub struct Setting<T> {
    pub entry: Entry,
    pub(crate) value: PhantomData<fn() -> T>,
}

impl<T> Setting<T> {
    pub fn key(&self) -> &'static str {
        self.entry.key
    }
}

/// Declares settings, and `ALL`, the list of them. The doc comment is what the settings page says.
/// A rule after the default narrows what the type would take.
macro_rules! settings {
    ($($(#[doc = $doc:literal])+ $name:ident: $type:ty = $key:literal, $default:literal $(, $rule:expr)?;)*) => {
        $(
            $(#[doc = $doc])+
            pub static $name: $crate::Setting<$type> = $crate::Setting {
                entry: $crate::Entry {
                    key: $key,
                    default: $default,
                    doc: concat!($($doc),+),
                    check: |text| {
                        $($rule(text)?;)?
                        <$type as $crate::Value>::parse(text).map(drop)
                    },
                },
                value: std::marker::PhantomData,
            };
        )*
        pub(crate) static ALL: &[&$crate::Entry] = &[$(&$name.entry),*];
    };
}
pub(crate) use settings;
