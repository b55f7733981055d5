//! The events that users see in `kubectl describe`.

/// Kubernetes refuses an event with a longer note.
const MAX_NOTE_BYTES: usize = 1024;

#[derive(Clone, Debug, PartialEq)]
pub struct Event {
    pub reason: &'static str,
    pub note: String,
    pub warning: bool,
    /// The pod that it is about.
    pub pod: Option<String>,
}

impl Event {
    pub(super) fn normal(reason: &'static str, note: &str) -> Self {
        Self { reason, note: shortened(note, MAX_NOTE_BYTES), warning: false, pod: None }
    }

    pub(super) fn warning(reason: &'static str, note: &str) -> Self {
        Self { warning: true, ..Self::normal(reason, note) }
    }

    pub(super) fn about(self, pod: &str) -> Self {
        Self { pod: Some(pod.to_owned()), ..self }
    }
}

pub(super) fn shortened(text: &str, max_bytes: usize) -> String {
    if text.len() <= max_bytes {
        return text.to_owned();
    }
    format!("{}...", &text[..text.floor_char_boundary(max_bytes - 3)])
}
