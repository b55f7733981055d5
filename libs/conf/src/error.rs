//! Why a setting is refused.

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ConfError {
    #[error("The value '{value}' in the config \"{key}\" is invalid. It should be {expected}.")]
    Invalid { key: String, value: String, expected: String },
    #[error("Ferro has no setting \"{key}\". Did you mean \"{nearest}\"?")]
    Unknown { key: String, nearest: &'static str },
}
