//! Generates `docs/settings.md`.

use crate::settings::SECTIONS;

const INTRODUCTION: &str = "\
# Settings

Give a setting with `--conf KEY=VALUE`, or under `sparkConf` in a manifest. A program can also change the SQL settings
of its own session, with `spark.conf.set` or `SET`. A bad value, or an unknown key under `spark.ferro.`, is refused
where it is given. Other keys that are not listed here are stored and can be read back, but change nothing; a warning at
start-up names those under `spark.`. [Commands](commands.md#where-settings-come-from) says which source wins.

Sizes are a whole number and `b`, `k`, `m`, `g`, `t` or `p` (powers of 1024). Durations are a whole number and `us`,
`ms`, `s`, `min`, `h` or `d`.

This page is generated from `libs/conf` by `make generate`.
";

/// The settings page of the manual, as Markdown.
pub fn settings_page() -> String {
    let mut page = INTRODUCTION.to_owned();
    for (title, entries) in SECTIONS {
        page += &format!("\n## {title}\n\n| Setting | Default | Meaning |\n|---|---|---|\n");
        for entry in *entries {
            let default = if entry.default.is_empty() { String::new() } else { format!("`{}`", entry.default) };
            page += &format!("| `{}` | {default} | {} |\n", entry.key, entry.doc.trim());
        }
    }
    page
}
