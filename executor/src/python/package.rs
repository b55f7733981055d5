//! Ferro's Python package, which is embedded so that users install only PySpark.

use std::ffi::OsString;
use std::path::Path;
use std::{env, fs, io};

const FILES: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/python_package.rs"));

/// Writes the package into `folder`, and returns the `PYTHONPATH` that finds it.
pub fn unpack_package(folder: &Path) -> io::Result<OsString> {
    for (name, contents) in FILES {
        let path = folder.join(name);
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        fs::write(path, contents)?;
    }
    let inherited = env::var_os("PYTHONPATH");
    env::join_paths(std::iter::once(folder.to_owned()).chain(inherited.iter().flat_map(env::split_paths)))
        .map_err(io::Error::other)
}

pub fn default_interpreter() -> OsString {
    env::var_os("PYSPARK_PYTHON").unwrap_or_else(|| "python3".into())
}
