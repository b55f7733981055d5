//! The properties format.

use ferro_conf::properties::{parse, write};

#[test]
fn every_spelling_of_a_line_gives_the_same_pair() {
    for text in ["a.b c d", "a.b=c d", "a.b : c d  ", "\u{feff}a.b\tc d\r\n", "# note\n! note\n\n  a.b = c \\\n   d\n"]
    {
        assert_eq!(parse(text.as_bytes(), "text").unwrap(), [("a.b".to_owned(), "c d".to_owned())], "{text:?}");
    }
}

#[test]
fn whatever_is_written_is_read_back() {
    let characters = ['a', ' ', '=', ':', '#', '!', '\\', '\n', '\r', '\t', '\u{1}', 'u', 'é', '😀', '"'];
    for first in characters {
        for second in characters {
            let (key, value) = (format!("k.{first}{second}"), format!("<{first}{second}>"));
            let text = write([(key.as_str(), value.as_str())]);
            assert_eq!(parse(text.as_bytes(), "text").unwrap(), [(key, value)]);
        }
    }
}
